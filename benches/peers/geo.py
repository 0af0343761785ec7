"""Distance transforms against OpenCV, and hydrology against pyflwdir."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from harness import THREADS, Case, Work, data, load, main, save, within
from numpy.typing import NDArray

SIDE, DEM_SIDE = 4096, 2048
OPEN_WATER = 11
DEMS = {
    "eno": "reference/d8/enogeo.tif",
    "salt_lake": "reference/salt_lake_30m/DEM_SL.tif",
    "lower_48": "mapping/elevation_4km.tif",
}
Drainage = tuple[NDArray[np.float32], NDArray[np.int32]]


def read(name: str) -> NDArray[np.float32]:
    """Read a real raster, with NaN where it has no data."""
    import rasterio

    with rasterio.open(data(name)) as file:
        values: NDArray[np.float32] = file.read(1, masked=True).astype(np.float32).filled(np.nan)
    return values


def scatter(count: int, folder: Path) -> None:
    sources = np.zeros(SIDE * SIDE, np.uint8)
    sources[np.random.default_rng(0).choice(sources.size, count, replace=False)] = 1
    save(folder, "sources", sources.reshape(SIDE, SIDE))


def real_water(folder: Path) -> None:
    """NLCD's open water in north-east Michigan, mirrored to the south to make a square."""
    water = read("mapping/nlcd_100m_northeast_michigan.tif") == OPEN_WATER
    square = np.pad(water, ((0, SIDE), (0, 0)), "symmetric")[:SIDE, :SIDE]
    save(folder, "sources", square.astype(np.uint8))


def opencv(folder: Path) -> Work:
    import cv2

    cv2.setNumThreads(THREADS)
    background = 1 - load(folder, "sources", np.uint8)
    return lambda: cv2.distanceTransform(background, cv2.DIST_L2, cv2.DIST_MASK_PRECISE)


def same_distances(folder: Path, theirs: NDArray[np.float32]) -> str:
    ours = load(folder, "ours", np.float32)
    return within("greatest gap in cells", np.abs(ours - theirs).max(), 1e-2)


def synthetic_dem(folder: Path) -> None:
    """Fractal terrain, whose power falls as the cube of the frequency."""
    noise = np.fft.rfft2(np.random.default_rng(0).normal(size=(DEM_SIDE, DEM_SIDE)))
    frequency = np.hypot(np.fft.fftfreq(DEM_SIDE)[:, None], np.fft.rfftfreq(DEM_SIDE))
    dem = np.fft.irfft2(noise * np.maximum(frequency, 1 / DEM_SIDE) ** -1.5)
    save(folder, "dem", (500 + 100 * dem / dem.std()).astype(np.float32))


def real_dem(name: str, folder: Path) -> None:
    save(folder, "dem", read(name))


def with_pyflwdir(folder: Path) -> Work:
    import pyflwdir

    dem = load(folder, "dem", np.float32)

    def work() -> Drainage:
        filled, d8 = pyflwdir.dem.fill_depressions(dem, nodata=np.nan)
        return filled, pyflwdir.from_array(d8, ftype="d8", check_ftype=False).upstream_area()

    work()  # Numba compiles on the first call.
    return work


def same_drainage(folder: Path, theirs: Drainage) -> str:
    """pyflwdir drains a cell the way that its flood came, and we by the steepest slope.

    So the filled DEMs are compared, and our accumulation with its accumulation of our directions.
    """
    import pyflwdir

    filled = load(folder, "ours_filled", np.float32)
    gap = np.abs(np.nan_to_num(filled) - np.nan_to_num(theirs[0])).max()
    flow = pyflwdir.from_array(load(folder, "ours_d8", np.uint8), ftype="d8")
    wrong = (flow.upstream_area().clip(0) != load(folder, "ours_cells", np.uint32)).sum()
    return within("fill gap", gap, 1e-3) + ", " + within("unequal accumulations", wrong, 0)


def distance(name: str, prepare: Callable[[Path], None]) -> Case:
    return Case(name, "geo", prepare, {"OpenCV": opencv}, same_distances)


def hydrology(name: str, prepare: Callable[[Path], None]) -> Case:
    return Case(name, "geo", prepare, {"pyflwdir": with_pyflwdir}, same_drainage)


if __name__ == "__main__":
    main(
        [
            distance("distance_points", partial(scatter, 5000)),
            distance("distance_points_50", partial(scatter, 50)),
            distance("distance_mask", real_water),
            hydrology("hydrology", synthetic_dem),
            *(hydrology(f"hydrology_{key}", partial(real_dem, DEMS[key])) for key in DEMS),
        ]
    )
