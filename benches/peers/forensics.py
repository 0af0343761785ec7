"""The forest and autoclassification at the size of Kibbey's library, against scikit-learn.

The library is 13,572 x 30: real rows with log-normal noise, their sites dealt into 125 classes. The
unknowns are other such rows. Rows weigh the same on both sides, because scikit-learn's versions
differ in what "balanced" means.

To predict, scikit-learn grows 100 trees and holds ten separate copies of each, which is the work
and memory of 1,000 at a tenth of the fitting. smartcore grows two trees, and its time is scaled.
"""

import copy
import csv
import timeit
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from harness import OUT, THREADS, Case, Work, data, load, main, record, save, time_ours, within
from numpy.typing import NDArray

ROWS, FEW, CLASSES, TREES = 13_572, 252, 125, 1000
DISTINCT_TREES, SMARTCORE_TREES = 100, 2


def noisy_library(rows: int, seed: int) -> Any:
    """Draw rows of the real library, with log-normal noise on each detection."""
    from kibbey import LABEL_COLUMNS, concentrations, read_table

    rng = np.random.default_rng(seed)
    table = read_table(data("forensics/library.csv"))
    table = table.iloc[rng.integers(len(table), size=rows)].reset_index(drop=True)
    table["sample_id"] = [f"S{seed}-{row}" for row in range(rows)]
    values = concentrations(table)
    values = values * rng.lognormal(0, 0.3, values.shape)
    analytes = table.columns.drop(LABEL_COLUMNS)
    table[analytes] = np.where(values > 0, np.char.mod("%.7f", values), table[analytes])
    return table


def prepare_forest(folder: Path, unknowns: int) -> None:
    from kibbey import concentrations, fingerprints

    library, queries = noisy_library(ROWS, 0), noisy_library(unknowns, 1)
    for name, table in [("records", library), ("queries", queries)]:
        save(folder, name, fingerprints(concentrations(table)).astype(np.float32))
    ranks = {site: rank for rank, site in enumerate(library["site"].value_counts().index)}
    save(folder, "classes", np.array([library["site"].map(ranks) % CLASSES], np.uint32))


def fitting(folder: Path, trees: int = TREES) -> Work:
    from sklearn.ensemble import RandomForestClassifier

    records, classes = load(folder, "records", np.float32), load(folder, "classes", np.uint32)[0]
    return lambda: RandomForestClassifier(trees, n_jobs=THREADS, random_state=0).fit(
        records, classes
    )


def predicting(folder: Path) -> Work:
    forest, queries = fitting(folder, DISTINCT_TREES)(), load(folder, "queries", np.float32)
    grown = forest.estimators_
    forest.estimators_ = grown + [copy.deepcopy(t) for t in grown * (TREES // len(grown) - 1)]
    forest.set_params(n_estimators=TREES)

    def work(jobs: int) -> Any:
        return forest.set_params(n_jobs=jobs).predict_proba(queries)

    # On a small batch, threads may cost more than they save.
    choices = [partial(work, jobs) for jobs in (THREADS, 1)]
    if len(queries) > FEW:
        return choices[0]
    return min(choices, key=lambda choice: min(timeit.repeat(choice, number=1, repeat=3)))


def check_votes(folder: Path, theirs: NDArray[np.float64], trees: int = DISTINCT_TREES) -> str:
    """Each tree casts one vote, so two right forests differ by a binomial error."""
    ours = load(folder, "ours", np.float64)
    chance = (ours * (1 - ours)).sum() * (1 / TREES + 1 / trees)
    gap = np.sqrt(((ours - theirs) ** 2).sum() / chance)
    return within("the probabilities' RMS gap, as a multiple of chance,", gap, 1.15)


def check_forest(folder: Path, forest: Any) -> str:
    return check_votes(folder, forest.predict_proba(load(folder, "queries", np.float32)), TREES)


def prepare_library(folder: Path) -> None:
    noisy_library(ROWS, 0).to_csv(folder / "library.csv", index=False)


def autoclassifying(folder: Path) -> Work:
    from kibbey import autoclassify, concentrations, fingerprints, read_table

    table = read_table(folder / "library.csv")
    beta = fingerprints(concentrations(table))
    # Brute force is scikit-learn's fastest search in 30 dimensions.
    return lambda: table["sample_id"][autoclassify(beta, table, algorithm="brute")]


def check_labels(folder: Path, afff: Any) -> str:
    differing = set(afff) ^ set((folder / "ours").read_text().split())
    return within("the number of labels that differ", len(differing), 0)


def add_smartcore(cargo: Sequence[str]) -> None:
    """Time smartcore, a Rust program that the harness cannot run as a peer, and record its row."""
    case = Case("forest_fit_smartcore", "smartcore", print, {}, check_forest)
    folder = OUT / case.name
    folder.mkdir(exist_ok=True)
    prepare_forest(folder, FEW)
    peer = time_ours(case, [*cargo, "--features", "smartcore"])
    ours, calls = load(OUT / "forest_fit", "ours", np.float64), load(folder, "ours", np.uint32)[0]
    # Its trees are not ours: they stop where every drawn feature is constant, while ours, like
    # scikit-learn's, draw again. So this shows only that it has learnt the same problem. One of our
    # trees would fall short by 0 on average, and a guess by 0.98.
    shortfall = 1 - ours[np.arange(FEW), calls].sum() / (ours**2).sum()
    agreement = within("the shortfall in our probability of its calls", shortfall, 0.5)

    rows = csv.DictReader((OUT / "ratios.csv").read_text().splitlines())
    row = [row for row in rows if row["case"] == "forest_fit"][-1]
    seconds = peer["seconds"] * TREES / SMARTCORE_TREES
    ratio = seconds / float(row["ours_s"])
    name = f"smartcore (time scaled from {SMARTCORE_TREES} trees)"
    figures = [f"{seconds:.4g}", row["ours_s"], f"{ratio:.2f}", f"{peer['mb']:.0f}", row["ours_mb"]]
    record(["forest_fit", name, *figures])
    print(f"forest_fit: {ratio:.1f}x {name}; {agreement}")


if __name__ == "__main__":
    few, many = (partial(prepare_forest, unknowns=count) for count in (FEW, ROWS))
    peer = "scikit-learn"
    main(
        [
            Case("forest_fit", "forensics", few, {peer: fitting}, check_forest, add_smartcore),
            Case("forest_predict", "forensics", many, {peer: predicting}, check_votes),
            Case("forest_predict_252", "forensics", few, {peer: predicting}, check_votes),
            Case(
                "autoclassify", "forensics", prepare_library, {peer: autoclassifying}, check_labels
            ),
        ]
    )
