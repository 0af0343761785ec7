"""Kibbey's recipe in scikit-learn 1.2.1, as an oracle for `classify --recipe paper`.

`agree LIBRARY` leaves fold 0 out and compares our class probabilities with scikit-learn's, and
scikit-learn's with its own under other seeds. It fails if we lie outside that spread.
`fixture FILE` writes a small synthetic case with scikit-learn's answers, for the Rust tests.

Needs scikit-learn==1.2.1, numpy<2 and pandas. Version 1.9 changed balanced weighting.
"""

import argparse
import itertools
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn import __version__ as sklearn_version
from sklearn.ensemble import RandomForestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

Floats: TypeAlias = NDArray[np.float64]
LABEL_COLUMNS = ["sample_id", "source", "source_type", "origin", "site", "fold"]


def read_table(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, dtype=str, keep_default_na=False)


def concentrations(table: pd.DataFrame) -> Floats:
    """The analyte columns, with zero for non-detects and for analytes not measured."""
    cells = table.drop(columns=LABEL_COLUMNS).apply(pd.to_numeric, errors="coerce")
    return np.asarray(cells.fillna(0), dtype=np.float64)


def fingerprints(values: Floats) -> Floats:
    return np.asarray(values / values.max(axis=1, keepdims=True))


def autoclassify(
    beta: Floats, table: pd.DataFrame, algorithm: str = "kd_tree"
) -> NDArray[np.bool_]:
    """Start from the certain sources, then relabel each mixed one in turn until none changes."""
    afff = (table["origin"] == "afff").to_numpy().copy()
    mixed = (table["origin"] == "mixed").to_numpy()
    sources = table["source"].to_numpy()

    def vote(voters: NDArray[np.bool_], rows: NDArray[np.bool_]) -> None:
        model = KNeighborsClassifier(15, weights="distance", algorithm=algorithm)
        afff[rows] = model.fit(beta[voters], afff[voters]).predict(beta[rows])

    vote(~mixed, mixed)
    for _ in range(100):
        before = afff.copy()
        for source in sorted(set(sources[mixed])):
            vote(sources != source, mixed & (sources == source))
        if (before == afff).all():
            break
    return np.asarray(afff)


def balanced_forest(trees: int, seed: int) -> RandomForestClassifier:
    return RandomForestClassifier(trees, class_weight="balanced", random_state=seed)


def agree(library: Path, program: str, seeds: int) -> None:
    table = read_table(library)
    train, test = table[table["fold"] != "0"], table[table["fold"] == "0"]
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder)
        train.to_csv(out / "train.csv", index=False)
        test.to_csv(out / "test.csv", index=False)
        files = [out / "test.csv", "--library", out / "train.csv", "--out", out]
        options = ["--recipe", "paper", "--units", "ng/L"]
        subprocess.run([program, *map(str, files), *options], check=True)
        ours = pd.read_csv(out / "probabilities.csv", index_col="sample_id").loc[test["sample_id"]]

    beta, unknown = (
        fingerprints(concentrations(train)),
        fingerprints(concentrations(test)),
    )
    classes = train["source"] + np.where(autoclassify(beta, train), "_(A)", "_(nA)")
    names = sorted(set(classes))
    if names != sorted(ours.columns):
        sys.exit(f"the classes differ: {set(names) ^ set(ours.columns)}")
    runs = [
        balanced_forest(1000, seed).fit(beta, classes).predict_proba(unknown)
        for seed in range(seeds)
    ]

    afff = np.array([name.endswith("_(A)") for name in names], dtype=float)
    for what, weights in [
        ("class probabilities", np.eye(len(names))),
        ("P(AFFF)", afff),
    ]:

        def rms(a: Floats, b: Floats, weights: Floats = weights) -> float:
            return float(np.sqrt(np.mean(((a - b) @ weights) ** 2)))

        spread = np.mean([rms(a, b) for a, b in itertools.combinations(runs, 2)])
        gap = rms(ours[names].to_numpy(), np.mean(runs, axis=0))
        # Two forests differ by sqrt(2) standard errors; these two means by this many.
        expected = spread * np.sqrt((1 / 10 + 1 / seeds) / 2)
        print(
            f"{what}: RMS {gap:.5f} from the mean of {seeds} seeds, where chance gives {expected:.5f}; seed to seed {spread:.5f}"
        )
        if gap > spread:
            sys.exit("outside scikit-learn's own spread")


def fixture(path: Path) -> None:
    rng = np.random.default_rng(0)
    labels = np.repeat(np.arange(5), [70, 30, 15, 4, 1])
    rows = np.concatenate([labels, rng.integers(5, size=30)])
    values = rng.lognormal(rng.normal(0, 0.7, (5, 9))[rows], 1).round(2)
    values[values < 1] = 0
    records, queries = values[: len(labels)], values[len(labels) :]
    weights = rng.uniform(0.5, 2, len(labels)).round(2)
    forest = balanced_forest(20_000, 0).set_params(oob_score=True).fit(records, labels)
    tree = DecisionTreeClassifier(max_depth=3, min_samples_leaf=5).fit(records, labels, weights)
    case = {
        "records": records,
        "labels": labels,
        "weights": weights,
        "queries": queries,
        "forest": forest.predict_proba(queries).round(4),
        "out_of_bag": forest.oob_decision_function_.round(4),
        "importances": forest.feature_importances_.round(4),
        "tree": tree.predict_proba(queries).round(8),
    }
    note = f"Synthetic data, with the answers of scikit-learn {sklearn_version}"
    lists = {name: array.tolist() for name, array in case.items()}
    path.write_text(json.dumps({"note": note, **lists}, separators=(",", ":")) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=["agree", "fixture"])
    parser.add_argument("file", type=Path)
    parser.add_argument("--program", default="target/release/examples/classify")
    parser.add_argument("--seeds", type=int, default=10)
    args = parser.parse_args()
    if sklearn_version != "1.2.1":
        sys.exit(f"this needs scikit-learn 1.2.1, not {sklearn_version}")
    if args.job == "agree":
        agree(args.file, args.program, args.seeds)
    else:
        fixture(args.file)


if __name__ == "__main__":
    main()
