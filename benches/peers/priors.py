"""The confidence M of 1,000 patches of 256 x 256, against numpy and scipy.

The ground is Salt Lake's real land cover and DEM; dischargers and samples are synthetic. Like us,
the peer computes only the water cells, and shares the patches between threads.
"""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import numpy as np
from geo import OPEN_WATER, read
from harness import THREADS, Case, Work, load, main, save, within
from numpy.typing import NDArray
from scipy import ndimage

PATCHES, SIDE, MARGIN, CELL_METRES = 1000, 256, 21, 30.0
STREAM_CELLS = 1111  # a square kilometre
STEPS = {
    2**n: step
    for n, step in enumerate([(0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1), (-1, 0), (-1, 1)])
}
COVER_VALUE = np.full(256, 0.1, np.float32)
COVER_VALUE[[24, 23, 22, 21, 82, 81, 90, 95]] = [0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.2]
COVER_VALUE[[11, 31, 12]] = [0.05, 0.05, 0.01]

Floats: TypeAlias = NDArray[np.float32]
Samples = dict[tuple[int, int], bool]


def prepare(folder: Path) -> None:
    import pyflwdir

    rng = np.random.default_rng(0)
    cover = read("reference/salt_lake_30m/NLCD_2016_SL.tif")
    flow = pyflwdir.from_dem(read("reference/salt_lake_30m/DEM_SL.tif"), nodata=np.nan)
    water = (cover == OPEN_WATER) | (flow.upstream_area() >= STREAM_CELLS)
    distance = ndimage.distance_transform_edt(rng.random(cover.shape) > 2e-5, CELL_METRES)
    clear = ndimage.minimum_filter(~np.isnan(cover), SIDE + 2 * MARGIN + 1, mode="constant")
    corners = rng.choice(np.argwhere(water & clear), PATCHES) - SIDE // 2
    samples = []
    for patch, (row, col) in enumerate(corners):
        wet = np.argwhere(water[row : row + SIDE, col : col + SIDE])
        for cell in rng.choice(wet, rng.integers(1, 6), replace=False):
            samples.append([patch, *cell, rng.integers(2)])
    save(folder, "cover", np.nan_to_num(cover).astype(np.uint8))
    save(folder, "water", water.astype(np.uint8))
    save(folder, "d8", flow.to_array("d8"))
    save(folder, "distance", distance.astype(np.float32))
    save(folder, "corners", corners.astype(np.uintp))
    save(folder, "samples", np.array(samples, np.uintp))


@dataclass(frozen=True)
class Patch:
    cover: NDArray[np.uint8]
    water: NDArray[np.bool_]
    d8: NDArray[np.uint8]
    distance: Floats
    samples: Samples

    def path(self, start: tuple[int, int]) -> list[int]:
        """The water at and below a sample, as flat positions."""
        (row, col), gap = start, 0.0
        cells = [row * SIDE + col]
        while (step := STEPS.get(self.d8.item(row, col))) and gap <= 1000:
            row, col = row + step[0], col + step[1]
            if not (0 <= row < SIDE and 0 <= col < SIDE) or (row, col) in self.samples:
                break
            if self.water.item(row, col):
                gap = 0.0
                cells.append(row * SIDE + col)
            else:
                gap += CELL_METRES * (step[0] ** 2 + step[1] ** 2) ** 0.5
        return cells

    def confidence(self) -> Floats:
        label = next(iter(self.samples.values()))
        wet = np.flatnonzero(self.water)
        rows, cols = np.divmod(wet, SIDE)
        cover = ndimage.uniform_filter(COVER_VALUE.take(self.cover), 2 * MARGIN + 1)
        sources = 0.4 * np.exp(self.distance[rows, cols] / -5000)
        sources += 0.2 * cover[rows + MARGIN, cols + MARGIN]
        near, below, visits = np.zeros((3, len(wet)), np.float32)
        y, x = rows.astype(np.float32), cols.astype(np.float32)
        own = []
        for cell, positive in self.samples.items():
            decay = np.exp(np.sqrt((y - cell[0]) ** 2 + (x - cell[1]) ** 2) * (-CELL_METRES / 2100))
            near += decay if positive == label else 1 - decay
            path = wet.searchsorted(self.path(cell))
            below[path] += 0.9 if positive == label else 0.1
            visits[path] += 1
            own.append(path[0])
        below = np.where(visits > 0, below / np.maximum(visits, 1), 0.2)
        m: Floats = (sources if label else 0.6 - sources) + 0.1 * near / len(own) + 0.3 * below
        m[own] = 1
        return m


def with_numpy(folder: Path) -> Work:
    cover, water = load(folder, "cover", np.uint8), load(folder, "water", np.bool_)
    d8, distance = load(folder, "d8", np.uint8), load(folder, "distance", np.float32)
    patches = []
    for row, col in load(folder, "corners", np.uintp).tolist():
        cells = np.s_[row : row + SIDE, col : col + SIDE]
        padded = np.s_[row - MARGIN : row + SIDE + MARGIN, col - MARGIN : col + SIDE + MARGIN]
        patches.append(Patch(cover[padded], water[cells], d8[cells], distance[cells], {}))
    for patch, row, col, label in load(folder, "samples", np.uintp).tolist():
        patches[patch].samples[row, col] = bool(label)
    pool = ThreadPoolExecutor(THREADS)
    return lambda: list(pool.map(Patch.confidence, patches))


def check(folder: Path, theirs: list[Floats]) -> str:
    gap = np.abs(np.concatenate(theirs) - load(folder, "ours", np.float32)[0]).max()
    return within("greatest gap in M", gap, 1e-5)


if __name__ == "__main__":
    main([Case("priors", "priors", prepare, {"numpy and scipy": with_numpy}, check)])
