"""A SYNTHETIC study of any size with about 5% water, and 1,000 samples in one corner of it."""

from pathlib import Path

import numpy as np
import region

# The samples lie in a corner of this many cells a side, and the model is fitted there.
CORNER, SAMPLES = 1024, 1000
TERRAIN = """[terrain]
dem = "elevation.tif"

[water]
drained_km2 = 1.0
"""
TRAINING = f"""
[samples]
file = "samples.csv"
standard = "epa-2024-screening"
coordinates = {{ x = "x", y = "y", crs = "{region.CRS}" }}

[folds]
count = 3

[training]
epochs = 1
pretraining_epochs = 0
"""


def prepare(folder: Path, side: int) -> None:
    region.write_land_cover(folder, side)
    region.write_elevation(folder, side)
    sources = region.write_facilities(folder, side)
    rng = np.random.default_rng(5)
    cells = rng.integers(0, CORNER, (SAMPLES, 2))
    nearest = np.array([np.hypot(*(sources[::2] - cell).T).min() for cell in cells])
    pfos = (0.5 + 20 * np.exp(-nearest / 40)) * rng.lognormal(0, 0.4, SAMPLES)
    rows = [
        f"SYNTHETIC-{number},{x},{y},ng/L,{value:.2f}\n"
        for number, ((x, y), value) in enumerate(zip(region.centres(cells), pfos))
    ]
    (folder / "samples.csv").write_text("sample_id,x,y,units,PFOS\n" + "".join(rows))
    (folder / "corner.toml").write_text(region.study(CORNER, TERRAIN + TRAINING))
    (folder / "study.toml").write_text(region.study(side, TERRAIN + TRAINING))
