"""The 45 channels of a SYNTHETIC region of 7000 x 7000 cells, and a plain read of a GeoTIFF.

The channels are 15 land-cover classes, water, the log distance to each of 10 kinds of facility, and
within 5 km the share of 9 kinds of cover and the log density of each kind of facility. Both sides
start from the files, make every value as a 32-bit float, and keep only a lattice of cells.
"""

import csv
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import region
from harness import THREADS, Case, Work, load, main, within
from numpy.typing import NDArray

SIDE, READ_SIDE, SAMPLED = 7000, 4096, 97
RADIUS_M = 5000
# Shares and densities are made on a lattice of squares this many cells wide, and interpolated.
STEP = int(RADIUS_M / region.CELL_M / 4)
RADIUS = RADIUS_M / region.CELL_M / STEP
# It has a square more than the cells need on every side.
NODES = -(-SIDE // STEP) + 2
KINDS = ["water", "developed", "crops", "grass", "forest", "shrub", "wetland", "barren", "ice"]

Floats: TypeAlias = NDArray[np.float32]
Bytes: TypeAlias = NDArray[np.uint8]


def prepare(folder: Path) -> None:
    region.write_land_cover(folder, SIDE)
    region.write_facilities(folder, SIDE)
    (folder / "study.toml").write_text(region.study(SIDE, f"[features]\nradii_m = [{RADIUS_M}]"))


def read(path: Path) -> NDArray[Any]:
    import rasterio

    with rasterio.open(path, num_threads=THREADS) as file:
        values: NDArray[Any] = file.read(1)
    return values


def biweight(squared: NDArray[Any]) -> NDArray[Any]:
    weights: NDArray[Any] = np.maximum(1 - squared / RADIUS**2, 0) ** 2
    return weights


def facility_cells(folder: Path) -> list[NDArray[np.int64]]:
    with (folder / "facilities.csv").open() as file:
        rows = list(csv.DictReader(file))
    kinds = np.array([row["type"] for row in rows])
    metres = [(region.NORTH - float(row["y"]), float(row["x"]) - region.WEST) for row in rows]
    cells = (np.array(metres) // region.CELL_M).astype(np.int64)
    return [cells[kinds == group] for group in region.GROUPS]


def densities(cells: NDArray[np.int64]) -> Floats:
    reach = int(RADIUS) + 1
    sums = np.zeros((NODES + 2 * reach, NODES + 2 * reach), np.float32)
    for down, across in (cells + 0.5) / STEP + 0.5 + reach:
        rows, cols = (np.arange(int(at) - reach, int(at) + reach + 1) for at in (down, across))
        squared = (rows[:, None] - down) ** 2 + (cols - across) ** 2
        sums[rows[0] : rows[-1] + 1, cols[0] : cols[-1] + 1] += biweight(squared)
    logs: Floats = np.log1p(sums[reach:-reach, reach:-reach])
    return logs


def weighted_counts(kinds: NDArray[Any], kind: int) -> Floats:
    import cv2

    squares = (kinds == kind).view(np.uint8).reshape(NODES, STEP, NODES * STEP)
    counts = squares.sum(1, np.uint8).reshape(NODES, NODES, STEP).sum(2, np.float32)
    offsets = np.arange(-int(RADIUS), int(RADIUS) + 1) ** 2
    kernel = biweight(offsets[:, None] + offsets).astype(np.float32)
    return np.asarray(cv2.filter2D(counts, -1, kernel, borderType=cv2.BORDER_CONSTANT), np.float32)


def opencv(folder: Path) -> Work:
    import cv2

    # A thread for each channel is faster than OpenCV's own threads, since numpy has none.
    cv2.setNumThreads(1)
    pool, own = ThreadPoolExecutor(THREADS), threading.local()

    def buffer(name: str, side: int, dtype: type) -> NDArray[Any]:
        if name not in vars(own):
            vars(own)[name] = np.empty((side, side), dtype)
        kept: NDArray[Any] = vars(own)[name]
        return kept

    def one_hot(cover: Bytes, code: int) -> NDArray[Any]:
        plane = buffer("plane", SIDE, np.float32)
        np.equal(cover, code, out=plane)
        return plane

    def log_distance(cells: NDArray[np.int64]) -> NDArray[Any]:
        plane, clear = buffer("plane", SIDE, np.float32), buffer("clear", SIDE, np.uint8)
        clear.fill(1)
        clear[cells[:, 0], cells[:, 1]] = 0
        cv2.distanceTransform(clear, cv2.DIST_L2, cv2.DIST_MASK_PRECISE, plane)
        # In strips that stay in the cache.
        for strip in np.array_split(plane, SIDE // 8):
            strip *= np.float32(region.CELL_M)
            strip += np.float32(region.CELL_M / 2)
            np.log(strip, out=strip)
        return plane

    def interpolated(lattice: Floats) -> NDArray[Any]:
        wide = buffer("wide", NODES * STEP, np.float32)
        cv2.resize(lattice, wide.shape, wide, interpolation=cv2.INTER_LINEAR)
        return wide[STEP : STEP + SIDE, STEP : STEP + SIDE]

    def work() -> NDArray[Any]:
        cover, groups = read(folder / "land_cover.tif"), facility_cells(folder)
        table = np.full(256, len(KINDS), np.uint8)
        table[list(region.CLASSES)] = [KINDS.index(kind) for kind in region.CLASSES.values()]
        kinds = np.pad(cv2.LUT(cover, table), (STEP, (NODES - 1) * STEP - SIDE), constant_values=99)
        counts = np.array(list(pool.map(partial(weighted_counts, kinds), range(len(KINDS)))))
        channels: list[Callable[[], NDArray[Any]]] = [
            *(partial(one_hot, cover, code) for code in [*region.CLASSES, 11]),
            *(partial(log_distance, cells) for cells in groups),
            *(partial(interpolated, share) for share in counts / counts.sum(0)),
            *(partial(interpolated, density) for density in pool.map(densities, groups)),
        ]
        kept = pool.map(lambda channel: channel()[::SAMPLED, ::SAMPLED].flatten(), channels)
        return np.stack(list(kept), axis=1)

    return work


def check(folder: Path, answer: NDArray[Any]) -> str:
    gap = np.abs(load(folder, "ours", np.float32) - answer).max()
    return within("the largest difference", float(gap), 1e-3)


if __name__ == "__main__":
    main(
        [
            Case("features", "features", prepare, {"rasterio+opencv+numpy": opencv}, check),
            Case(
                "features_read",
                "features",
                lambda folder: region.write_elevation(folder, READ_SIDE),
                {"rasterio": lambda folder: partial(read, folder / "elevation.tif")},
                check,
            ),
        ]
    )
