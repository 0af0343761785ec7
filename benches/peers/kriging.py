"""Ordinary kriging of 866 real Michigan samples onto 256 x 256 cells, against PyKrige.

Both are given the variogram that PyKrige fits. It has no way to skip the variances.
"""

from functools import partial
from pathlib import Path

import numpy as np
from harness import Case, Work, data, load, main, save, within
from numpy.typing import NDArray
from pykrige.ok import OrdinaryKriging

POINTS, SIDE = 866, 256
METRES_A_DEGREE = 111_195

Grids = tuple[NDArray[np.float64], NDArray[np.float64]]


def prepare(shape: str, folder: Path) -> None:
    import pandas as pd

    table = pd.read_csv(data("mapping/michigan_task.csv"))
    table = table.sample(POINTS, random_state=0)
    across = METRES_A_DEGREE * np.cos(np.radians(table.latitude.mean()))
    # Many sites were sampled twice, which PyKrige cannot solve, so each moves by up to 100 m.
    east, south = np.random.default_rng(0).uniform(0, 100, (2, POINTS))
    x = (table.longitude - table.longitude.min()) * across + east
    y = (table.latitude - table.latitude.max()) * METRES_A_DEGREE - south
    fitted = OrdinaryKriging(x, y, table.label, shape, nlags=20, weight=True)
    cell_metres = max(x.max(), -y.min()) / SIDE
    save(folder, "points", np.column_stack([x, y, table.label]))
    save(folder, "settings", np.array([[*fitted.variogram_model_parameters, cell_metres]]))


def with_pykrige(shape: str, folder: Path) -> Work:
    x, y, values = load(folder, "points", np.float64).T
    *variogram, cell_metres = load(folder, "settings", np.float64)[0]
    parameters = dict(zip(["psill", "range", "nugget"], variogram, strict=True))
    centres = (np.arange(SIDE) + 0.5) * cell_metres
    # The vectorized backend is faster than the C and loop ones.
    return lambda: OrdinaryKriging(x, y, values, shape, parameters).execute(
        "grid", centres, -centres, backend="vectorized"
    )


def check(names: list[str], folder: Path, theirs: Grids) -> str:
    gaps = (
        within(
            f"gap in {name}", np.abs(load(folder, f"ours_{name}", np.float64) - grid).max(), 1e-8
        )
        for name, grid in zip(names, theirs, strict=False)
    )
    return ", ".join(gaps)


def case(name: str, shape: str, *answers: str) -> Case:
    peers = {"PyKrige": partial(with_pykrige, shape)}
    return Case(name, "kriging", partial(prepare, shape), peers, partial(check, list(answers)))


if __name__ == "__main__":
    main(
        [
            case("kriging", "spherical", "estimates", "variances"),
            case("kriging_estimates", "spherical", "estimates"),
            case("kriging_exponential", "exponential", "estimates", "variances"),
        ]
    )
