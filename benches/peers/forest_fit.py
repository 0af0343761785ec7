"""Compare the forest and autoclassification with scikit-learn's at the size of Kibbey's library.

The input is 13,572 x 30: rows of a real library with log-normal noise, its sites dealt into 125
classes. Each program runs as a child process and reports the CPU seconds of each case; peak memory
is the whole process's. Needs scikit-learn, pandas and GNU time.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
from kibbey import LABEL_COLUMNS, autoclassify, concentrations, fingerprints, read_table
from sklearn import __version__ as sklearn_version
from sklearn.ensemble import RandomForestClassifier

ROWS, CLASSES, FEW = 13_572, 125, 252


def write_input(library: Path, path: Path) -> None:
    rng = np.random.default_rng(0)
    table = read_table(library)
    ranks = {site: rank for rank, site in enumerate(table["site"].value_counts().index)}
    table = table.iloc[rng.integers(len(table), size=ROWS)].reset_index(drop=True)
    table["sample_id"] = [f"S{row}" for row in range(ROWS)]
    table["site"] = [f"class{ranks[site] % CLASSES}" for site in table["site"]]
    values = concentrations(table)
    values = values * rng.lognormal(0, 0.3, values.shape)
    cells = np.where(values > 0, np.char.mod("%.7f", values), "ND")
    results = pd.DataFrame(cells, columns=table.columns.drop(LABEL_COLUMNS))
    table[LABEL_COLUMNS].join(results).to_csv(path, index=False)


@contextmanager
def timed(case: str) -> Iterator[None]:
    start = time.process_time()
    yield
    print(case, time.process_time() - start)


def run_peer(path: Path, trees: int) -> None:
    table = read_table(path)
    beta = fingerprints(concentrations(table))
    with timed("autoclassify"):
        # Brute force is scikit-learn's fastest search at 30 dimensions.
        afff = autoclassify(beta, table, algorithm="brute")
    print("afff_samples", afff.sum())
    records, classes = beta.astype(np.float32), pd.factorize(table["site"])[0]
    forest = RandomForestClassifier(trees, class_weight="balanced", n_jobs=-1, random_state=0)
    with timed("forest_fit"):
        forest.fit(records, classes)
    with timed("forest_predict_few"):
        forest.predict_proba(records[:FEW])
    with timed("forest_predict_all"):
        forest.predict_proba(records)


def measure(command: list[str]) -> dict[str, float]:
    """Return the figures that a command prints, and its peak megabytes."""
    # GNU time, because a direct child would inherit this process's own peak memory.
    command = ["/usr/bin/time", "--format", "%M", *command]
    result = subprocess.run(command, check=True, capture_output=True, text=True)
    figures = {case: float(value) for case, value in map(str.split, result.stdout.splitlines())}
    return figures | {"peak_mb": float(result.stderr.split()[-1]) / 1024}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path)
    parser.add_argument("--program", default="target/release/examples/forest_fit")
    parser.add_argument("--trees", type=int, default=1000)
    parser.add_argument("--child", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.child:
        run_peer(args.library, args.trees)
        return
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "input.csv")
        write_input(args.library, path)
        peer = measure([sys.executable, __file__, str(path), "--child", f"--trees={args.trees}"])
        ours = measure([args.program, str(path), str(args.trees)])
    print(f"case,scikit-learn {sklearn_version},ours,ratio")
    for case, figure in peer.items():
        print(f"{case},{figure:.3f},{ours[case]:.3f},{figure / ours[case]:.1f}")
    if peer["afff_samples"] != ours["afff_samples"]:
        sys.exit("the autoclassifications differ")


if __name__ == "__main__":
    main()
