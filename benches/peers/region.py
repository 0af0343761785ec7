"""A seeded SYNTHETIC region of any size at 30 m: land cover, elevation, facilities and a study."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

CELL_M = 30.0
CRS = "EPSG:5070"
WEST, NORTH = 0.0, 2_100_000.0
GROUPS = [f"kind_{number}" for number in range(10)]
KM2_A_FACILITY = 15
# The NLCD classes of the lower 48 states, but for ice. The first is open water.
CLASSES = {
    11: "water",
    21: "developed",
    22: "developed",
    23: "developed",
    24: "developed",
    31: "barren",
    41: "forest",
    42: "forest",
    43: "forest",
    52: "shrub",
    71: "grass",
    81: "grass",
    82: "crops",
    90: "wetland",
    95: "wetland",
}


def field(side: int, longest: int, roughness: float, seed: int) -> NDArray[np.float32]:
    """Return fractal noise of unit spread, whose largest features are `longest` cells wide."""
    import cv2

    rng = np.random.default_rng(seed)
    count = side // longest + 2
    values = rng.standard_normal((count, count), np.float32)
    for octave in range(1, longest.bit_length()):
        values = np.asarray(cv2.pyrUp(values), np.float32)
        if longest >> octave > 1:
            values += roughness**octave * rng.standard_normal(values.shape, np.float32)
    values = values[:side, :side]
    scaled: NDArray[np.float32] = (values - values[::7, ::7].mean()) / values[::7, ::7].std()
    return scaled


def write_raster(path: Path, values: NDArray[Any]) -> None:
    import rasterio

    with rasterio.open(
        path,
        "w",
        height=values.shape[0],
        width=values.shape[1],
        count=1,
        dtype=values.dtype,
        crs=CRS,
        transform=rasterio.Affine(CELL_M, 0, WEST, 0, -CELL_M, NORTH),
        tiled=True,
        blockxsize=512,
        blockysize=512,
        compress="deflate",
        zlevel=1,
        num_threads="all_cpus",
    ) as file:
        file.write(values, 1)


def write_land_cover(folder: Path, side: int) -> None:
    """Write patches of every class, with lakes on 2.5% of the cells."""
    codes = np.array(list(CLASSES), np.uint8)
    cover = codes[1:][(field(side, 256, 0.6, 1) * 4 + 7).astype(np.int8) % (len(codes) - 1)]
    cover[field(side, 64, 0.5, 2) > 1.96] = codes[0]
    write_raster(folder / "land_cover.tif", cover)


def write_elevation(folder: Path, side: int) -> None:
    """Write hills on a slope to the south, with closed depressions among them."""
    slope = np.arange(side, 0, -1, dtype=np.float32)[:, None] * np.float32(0.15)
    write_raster(folder / "elevation.tif", slope + 25 * field(side, 256, 0.5, 3))


def write_facilities(folder: Path, side: int) -> NDArray[np.int64]:
    """Write facilities on the centres of cells, and return the row and column of each."""
    # One to a square of 16 cells and clear of its edge, since near ones would count as one.
    squares, count = side // 16, int((side * CELL_M / 1e3) ** 2 / KM2_A_FACILITY)
    chosen = np.random.default_rng(4).choice(squares**2, max(count, len(GROUPS)), replace=False)
    cells: NDArray[np.int64] = np.stack(np.divmod(chosen, squares), axis=1) * 16 + 8
    rows = [
        f"Synthetic {number},{GROUPS[number % len(GROUPS)]},{x},{y}\n"
        for number, (x, y) in enumerate(centres(cells))
    ]
    (folder / "facilities.csv").write_text("name,type,x,y\n" + "".join(rows))
    return cells


def centres(cells: NDArray[np.int64]) -> NDArray[np.float64]:
    metres = (cells[:, ::-1] + 0.5) * [CELL_M, -CELL_M]
    return np.asarray(metres + [WEST, NORTH], np.float64)


def degrees(cells: NDArray[np.int64]) -> NDArray[np.float64]:
    from rasterio.warp import transform

    return np.column_stack(transform(CRS, "EPSG:4326", *centres(cells).T))


def study(side: int, sections: str) -> str:
    """Return a study of the north-west `side` by `side` cells."""
    classes = ", ".join(
        f'{{ code = {code}, name = "{kind} {code}", kind = "{kind}" }}'
        for code, kind in CLASSES.items()
    )
    groups = "\n".join(f'{name} = {{ types = ["{name}"] }}' for name in GROUPS)
    return f"""name = "Synthetic region"
year = 2024
synthetic = true
region.metres = [{WEST + 1}, {NORTH - side * CELL_M + 1}, {WEST + side * CELL_M - 1}, {NORTH - 1}]
grid = {{ crs = "{CRS}", cell_m = {CELL_M} }}

[land_cover]
file = "land_cover.tif"
legend = {{ name = "NLCD", classes = [{classes}] }}

[[facilities]]
file = "facilities.csv"
coordinates = {{ x = "x", y = "y", crs = "{CRS}" }}

[groups]
{groups}

{sections}
"""
