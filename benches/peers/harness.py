"""Run benchmark cases: our criterion benchmark, then each peer, on the same inputs and threads.

A case file lists its `Case`s and calls `main`. Every timed program is a process of its own, so
its peak memory is its own. Times are medians of wall-clock seconds, after a warm-up.
"""

import argparse
import csv
import json
import os
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

ROOT = Path(__file__).resolve().parents[2]
OUT = Path(os.environ.get("PFAS_BENCH", ROOT / "target" / "bench")).resolve()
THREADS = int(os.environ.get("THREADS", len(os.sched_getaffinity(0))))
THREAD_VARIABLES = (
    "RAYON_NUM_THREADS",
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "NUMBA_NUM_THREADS",
    "OPENCV_FOR_THREADS_NUM",
)
COLUMNS = ["case", "peer", "peer_s", "ours_s", "ratio", "peer_mb", "ours_mb"]
# A peer is repeated until it has had this many runs or this many seconds.
RUNS, SECONDS = 10, 8.0

Work = Callable[[], Any]


@dataclass(frozen=True)
class Case:
    """One job, done by us and by its peers. Each function is given the case's folder."""

    name: str
    # The Cargo bench target that holds the criterion benchmark of the same name.
    bench: str
    # Writes the inputs.
    prepare: Callable[[Path], None]
    # Each loads the inputs and returns the work to time, which returns the peer's answer.
    peers: Mapping[str, Callable[[Path], Work]]
    # Compares a peer's answer with the one that we saved, and says how near they are.
    check: Callable[[Path, Any], str]
    # Times and records a peer that is a Rust program, given the arguments for cargo bench.
    rust_peer: Callable[[Sequence[str]], None] | None = None


class NoDataError(Exception):
    """A case needs the real data, which is not part of the project."""


def data(name: str) -> Path:
    """Return a file of the real data."""
    if "PFAS_DATA" not in os.environ:
        raise NoDataError(f"it reads {name}, and PFAS_DATA is not set")
    return Path(os.environ["PFAS_DATA"], name)


def save(folder: Path, name: str, array: NDArray[Any]) -> None:
    """Write a two-dimensional array for the benchmarks' `arrays::load`."""
    (folder / name).write_bytes(np.array(array.shape, np.uintp).tobytes() + array.tobytes())


def load(folder: Path, name: str, dtype: DTypeLike) -> NDArray[Any]:
    """Read what `save` or the benchmarks' `arrays::save` wrote."""
    with (folder / name).open("rb") as file:
        shape = np.fromfile(file, np.uintp, 2)
        return np.fromfile(file, dtype).reshape(shape)


def within(what: str, gap: float, limit: float) -> str:
    """Describe a gap between two answers, or stop if it is past its limit."""
    if not gap <= limit:
        sys.exit(f"the answers disagree: {what} is {gap:.3g}, over {limit:.3g}")
    return f"{what} {gap:.2g}"


def peak_megabytes() -> float:
    # Not getrusage, whose figure is inherited from the parent process.
    status = Path("/proc/self/status").read_text()
    return int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) / 1024


def time_peer(case: Case, peer: str) -> dict[str, Any]:
    folder = OUT / case.name
    work = case.peers[peer](folder)
    times: list[float] = []
    while len(times) <= RUNS and sum(times[1:] or times) < SECONDS:
        answer = None
        start = time.perf_counter()
        answer = work()
        times.append(time.perf_counter() - start)
    # The first run is the warm-up, unless it alone took longer than all are allowed.
    figures = {"seconds": statistics.median(times[1:] or times), "mb": peak_megabytes()}
    return figures | {"agreement": case.check(folder, answer)}


def time_ours(case: Case, cargo: Sequence[str]) -> dict[str, Any]:
    command = ["cargo", "bench", "--quiet", *cargo, "--bench", case.bench]
    subprocess.run([*command, "--", "--exact", f"{case.name}/ours"], cwd=ROOT, check=True)
    estimates = json.loads((OUT / "criterion" / case.name / "ours/new/estimates.json").read_text())
    megabytes = float((OUT / case.name / "ours_mb").read_text())
    return {"seconds": estimates["median"]["point_estimate"] / 1e9, "mb": megabytes}


def record(row: list[str]) -> None:
    """Add a row to ratios.csv, in place of any for the same case and peer."""
    path = OUT / "ratios.csv"
    old = list(csv.reader(path.read_text().splitlines()))[1:] if path.exists() else []
    with path.open("w", newline="") as file:
        rows = [COLUMNS, *(other for other in old if other[:2] != row[:2]), row]
        csv.writer(file, lineterminator="\n").writerows(rows)


def run(case: Case, cargo: Sequence[str]) -> None:
    folder = OUT / case.name
    folder.mkdir(parents=True, exist_ok=True)
    for stale in folder.glob("ours*"):
        stale.unlink()
    case.prepare(folder)
    ours = time_ours(case, cargo)
    for name in case.peers:
        command = [sys.executable, sys.argv[0], case.name, "--peer", name]
        output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
        peer = json.loads(output.splitlines()[-1])
        ratio = peer["seconds"] / ours["seconds"]
        seconds = [f"{side['seconds']:.4g}" for side in (peer, ours)]
        megabytes = [f"{side['mb']:.0f}" for side in (peer, ours)]
        record([case.name, name, *seconds, f"{ratio:.2f}", *megabytes])
        print(f"{case.name}: {ratio:.1f}x {name}; {peer['agreement']}", flush=True)
    if case.rust_peer:
        case.rust_peer(cargo)


def main(cases: Sequence[Case]) -> None:
    parser = argparse.ArgumentParser(description=sys.modules["__main__"].__doc__)
    parser.add_argument("names", nargs="*", help="cases to run (default: all in this file)")
    parser.add_argument("--cargo", default="", help="more arguments for cargo bench")
    parser.add_argument("--peer", help=argparse.SUPPRESS)
    args = parser.parse_args()
    chosen = [case for case in cases if not args.names or case.name in args.names]
    if args.peer:
        print(json.dumps(time_peer(chosen[0], args.peer)))
        return
    os.environ.update(dict.fromkeys(THREAD_VARIABLES, str(THREADS)))
    os.environ.update(PFAS_BENCH=str(OUT), CRITERION_HOME=str(OUT / "criterion"))
    for case in chosen:
        try:
            run(case, args.cargo.split())
        except NoDataError as reason:
            print(f"{case.name}: skipped, because {reason}")
