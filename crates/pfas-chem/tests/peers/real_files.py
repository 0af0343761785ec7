"""Reads each real file with pandas, by rules written for that file alone.

Prints the figures that tests/it/real.rs expects. Usage: real_files.py "$PFAS_DATA"
"""

import sys
from pathlib import Path

import pandas as pd

DATA = Path(sys.argv[1])


def load(name: str) -> pd.DataFrame:
    path = DATA / name
    read = pd.read_excel if path.suffix == ".xlsx" else pd.read_csv
    return read(path, dtype=str, keep_default_na=False)


def number(cells: pd.Series) -> pd.Series:
    return pd.to_numeric(cells, errors="coerce")


def report(
    name: str,
    sample: pd.Series,
    analyte: pd.Series,
    value: pd.Series,
    detected: pd.Series,
    pfos: str,
) -> None:
    """`value` is the concentration of a detection, and the limit of a non-detect."""
    is_pfos = analyte.str.fullmatch(pfos)
    counts = (sample.nunique(), int(detected.sum()), int((~detected).sum()))
    sums = [value[rows].sum() for rows in (detected, ~detected, detected & is_pfos)]
    print(f'("{name}", {list(counts)}, {[round(float(total), 4) for total in sums]}),')


def geotracker(name: str) -> None:
    d = load(name)
    d = d[(d.QCCODE == "CS") & (d.UNITS != "PERCENT") & ~d.PARAMETER.str.startswith("13C")]
    d = d[~d["FIELD PT NAME"].str.endswith("FB") & (d.PARVQ != ">")]
    value = number(d.VALUE).where(number(d.VALUE) > 0, number(d.RL))
    d = d.assign(value=value / d.UNITS.map({"NG/L": 1, "NG/KG": 1000}))
    d = d.sort_values("value").drop_duplicates(["SAMP ID", "PARAMETER"])
    report(name, d["SAMP ID"], d.PARAMETER, d.value, d.PARVQ != "ND", "PFOS(_A)?")


def fish(name: str, flag: str) -> None:
    d = load(name)
    d = d[d[flag] != "NQ"]
    value = number(d.Amount).fillna(number(d.QL))
    report(name, d["EPA Sample ID"], d["CAS Number"], value, d.Amount != "", "1763-23-1")


def pairs(name: str, ids: str, columns: dict[str, str], non_detect: str, pfos: str) -> None:
    d = load(name)
    parts = [
        pd.DataFrame({"id": d[ids], "name": v, "value": d[v], "flag": d[f]})
        for v, f in columns.items()
    ]
    if "michigan" in name:
        parts = [
            p.assign(value=p.value.where(p.value != "", d[v + "Rl"]))
            for p, v in zip(parts, columns)
        ]
    d = pd.concat(parts, ignore_index=True)
    d = d[(d.value != "") | d.flag.str.contains(non_detect)]
    report(name, d.id, d.name, number(d.value), ~d.flag.str.contains(non_detect), pfos)


def plain(name: str, d: pd.DataFrame) -> None:
    d = d.reset_index().melt("index")
    d = d[d.value != ""]
    report(
        name,
        d["index"],
        d.variable,
        number(d.value.str.lstrip("<")),
        number(d.value).notna(),
        "PFOS",
    )


def main() -> None:
    name = "lab-files/colorado_equis.xlsx"
    d = load(name)
    d = d[~d.CAS_RN.str.contains("PFAS")]
    value = number(d.RESULT_NUMERIC).fillna(number(d.REPORT_RESULT_LIMIT))
    report(name, d.SYS_SAMPLE_CODE, d.CAS_RN, value, d.DETECT_FLAG == "Y", "1763-23-1")

    name = "lab-files/eurofins_long.csv"
    d = load(name)
    d = d[(d["Result Value"] != "NR") & ~d.Sample_ID.str.contains("-FB-")]
    report(
        name,
        d.Sample_ID,
        d.CAS,
        number(d["Result Value"]),
        ~d.Q.str.contains("U"),
        "1763-23-1",
    )

    name = "lab-files/farmington_ng_ml.csv"
    d = load(name)
    d = d[(d.Conc != "na") & (d["Sample.Type"] != "Field blank")]
    report(
        name,
        d["Field.ID"],
        d.Compound,
        1000 * number(d.Conc).fillna(number(d.RL)),
        d.Conc != "ND",
        "PFOS",
    )

    for place in ("goleta", "lompoc", "whittier"):
        geotracker(f"lab-files/geotracker_{place}.csv")
    fish("lab-files/great_lakes_fish_2015.csv", "Lab Qualifier Flag")
    fish("mapping/lakes_2022_fish.xlsx", "Lab Flag")

    name = "lab-files/wqp_legacy.csv"
    d = load(name)
    d = d[~d.CharacteristicName.str.startswith("Methyl")]
    d = d[d["DetectionQuantitationLimitMeasure.MeasureUnitCode"] == "ng/l"]
    value = number(d.ResultMeasureValue).fillna(
        number(d["DetectionQuantitationLimitMeasure.MeasureValue"])
    )
    report(
        name,
        d.ActivityIdentifier,
        d.CharacteristicName,
        value,
        d.ResultMeasureValue != "",
        "Perfluorooctanesulfonate",
    )

    name = "lab-files/usgs_remark_value.csv"
    headers = list(load(name))
    pairs(name, "NAWQA_ID", dict(zip(headers[4::2], headers[3::2])), "<", "PFOS-VA")

    name = "mapping/michigan_surface_water.csv"
    flags = [header for header in load(name) if header.endswith("Flag")]
    pairs(name, "GlobalID", {flag[:-4]: flag for flag in flags}, "K", "CAS1763231_PFOS")

    name = "lab-files/lang2017_leachate.xlsx"
    known = "PF(B|Pe|Hx|Hp|O|N|D|UnD|DoD|TriD|TeD|HxD|OcD)A|F(Pr|Pe|Hp)PA|PF(B|Hx|Hp|O|N|D)S|.:2 FtS|(Me|Et)?FOSAA"
    plain(name, load(name).filter(regex=f"^({known})$"))
    plain("forensics/library.csv", load("forensics/library.csv").iloc[:, 6:])


main()
