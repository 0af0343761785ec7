"""Time `predict` with the default model on a SYNTHETIC region of which about 5% is water.

The model has its full size: three networks, two forests, two linear scores and kriging, fitted to
1,000 samples. Only its training is cut short. Build the `map` and `predict` examples first.
"""

import argparse
import multiprocessing
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import region
from harness import OUT, ROOT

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
    folder.mkdir(parents=True, exist_ok=True)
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("side", type=int, help=f"cells a side, from {CORNER}; 7000 is 44,100 km2")
    parser.add_argument("--examples", type=Path, default=ROOT / "target/release/examples")
    args = parser.parse_args()
    if args.side < CORNER:
        parser.error(f"the side is at least {CORNER}")
    folder, examples = OUT / f"scale_{args.side}", args.examples.resolve()

    # In a process of its own, since a child's peak memory starts at its parent's.
    maker = multiprocessing.Process(target=prepare, args=(folder, args.side))
    maker.start()
    maker.join()
    if maker.exitcode:
        sys.exit("the region could not be made")
    fit = [str(examples / "map"), "corner.toml", "--out", "corner"]
    subprocess.run(fit, cwd=folder, check=True, stdout=subprocess.DEVNULL)

    command = [str(examples / "predict"), "study.toml", "--model", "corner/model.safetensors"]
    start = time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen(command, cwd=folder).pid, 0)
    if status:
        sys.exit("predict failed")
    print(
        f"predict, {args.side} x {args.side} cells: {time.perf_counter() - start:.0f} s, "
        f"{usage.ru_utime + usage.ru_stime:.0f} s of CPU, {usage.ru_maxrss / 1024:.0f} MB at the peak"
    )


if __name__ == "__main__":
    main()
