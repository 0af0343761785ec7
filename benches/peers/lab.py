"""Read a laboratory's long CSV of a million rows into samples, against pandas.

The file is synthetic, and laid out as laboratories deliver Method 1633: 20,000 samples of 40
analytes and 10 labelled standards, with limits that vary by sample, and a field blank in every 50.
pandas reads four of the twelve columns and pivots them. We also read the dates, matrices, units
and limits, check the CAS numbers, and set the standards and blanks aside.
"""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from harness import ROOT, THREADS, Case, Work, load, main, within

SAMPLES, NATIVE, LABELLED = 20_000, 40, 10
ANALYTES = ROOT / "crates/pfas-chem/data/analytes.csv"


def prepare(folder: Path, shuffled: bool) -> None:
    import pandas as pd

    rng = np.random.default_rng(0)
    analytes = pd.read_csv(ANALYTES)[:NATIVE].sort_values("name")
    names = [*analytes["name"], *("13C4-" + analytes["abbreviation"][:LABELLED])]
    sample, analyte = np.divmod(np.arange(SAMPLES * len(names)), len(names))
    labelled, blank = analyte >= NATIVE, np.arange(SAMPLES) % 50 == 49

    # Limits depend on the analyte, and on the volume and dilution of the sample.
    scale = rng.uniform(0.9, 1.1, SAMPLES) * rng.choice([1, 5, 20], SAMPLES, p=[0.9, 0.07, 0.03])
    reporting = (scale[sample] * rng.choice([1.6, 3.2, 6.4], len(names))[analyte]).round(1)
    detection = (reporting * rng.uniform(0.1, 0.4, len(names))[analyte]).round(2)
    value = rng.lognormal(np.where(blank[sample], -5, -1), 2.5).round(2)
    absent = value < detection
    qualifier = np.select([labelled, absent, value < reporting], ["", "U", "J"], "")
    recovery = rng.normal(95, 10, len(sample)).round()

    ids = [f"{'FB' if blank[at] else 'MW'}-{at:05}" for at in range(SAMPLES)]
    lab_ids = [f"320-{at // 25}-{at % 25}" for at in range(SAMPLES)]
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(SAMPLES) // 25, "D")
    table = pd.DataFrame(
        {
            "Sample ID": np.array(ids)[sample],
            "Lab Sample ID": np.array(lab_ids)[sample],
            "Sample Date": days.strftime("%Y-%m-%d")[sample],
            "Matrix": "Water",
            "Method": "1633",
            "Analyte": np.array(names)[analyte],
            "CAS": np.array([*analytes["cas"], *[""] * LABELLED])[analyte],
            "Result": np.select([labelled, absent], [recovery, reporting], value),
            "Qualifier": qualifier,
            "Units": np.where(labelled, "%", "ng/L"),
            "MDL": np.where(labelled, np.nan, detection),
            "RL": np.where(labelled, np.nan, reporting),
        }
    )
    if shuffled:
        table = table.sample(frac=1, random_state=0)
    table.to_csv(folder / "results.csv", index=False)


def with_pandas(folder: Path, **settings: str) -> Work:
    import pandas as pd
    import pyarrow

    pyarrow.set_cpu_count(THREADS)

    def work() -> Any:
        table = pd.read_csv(
            folder / "results.csv",
            usecols=["Sample ID", "Analyte", "Result", "Qualifier"],
            **settings,
        )
        absent = (table["Qualifier"] == "U").to_numpy(bool, na_value=False)
        values = table["Result"].to_numpy()
        table["Result"] = np.where(absent, -values, values)
        return table.pivot(index="Sample ID", columns="Analyte", values="Result")

    return work


def check(folder: Path, answer: Any) -> str:
    import pandas as pd

    wells = answer[answer.index.str.startswith("MW")].sort_index()
    theirs = wells[pd.read_csv(ANALYTES)["name"][:NATIVE]].to_numpy(float)
    ours = load(folder, "ours", np.float64)[:, :NATIVE]
    return within(f"the largest gap in {theirs.size:,} results", np.abs(ours - theirs).max(), 1e-9)


if __name__ == "__main__":
    fastest = partial(with_pandas, engine="pyarrow", dtype_backend="pyarrow")
    peers = {"pandas with pyarrow": fastest, "pandas by default": partial(with_pandas)}
    main(
        [
            Case("lab_read", "lab", partial(prepare, shuffled=False), peers, check),
            Case("lab_read_shuffled", "lab", partial(prepare, shuffled=True), peers, check),
        ]
    )
