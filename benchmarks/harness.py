"""What every benchmark shares: a stopwatch, a row of results and its table."""

import argparse
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

RELEASE, REPOSITORY = "69703a2", Path(__file__).resolve().parents[1]


@dataclass(frozen=True)
class Row:
    """One job, done by geoposs and (where there is one) by a peer, in the same run."""

    job: str
    ours: float
    peer: str = ""
    theirs: float | None = None
    target: str = ""
    unit: str = "s"


@contextmanager
def released() -> Iterator[Path]:
    """A folder that holds the latest release, from this repository's history."""
    with tempfile.TemporaryDirectory() as folder:
        archive = subprocess.check_output(["git", "archive", RELEASE], cwd=REPOSITORY)
        subprocess.run(["tar", "-x"], input=archive, cwd=folder, check=True)
        yield Path(folder)


def seconds(job: Callable[[], object], *, repeats: int = 1) -> float:
    """Return the shortest wall time of `repeats` calls."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


def table(rows: list[Row]) -> str:
    lines = [
        "| job | geoposs | peer | peer's | peer / geoposs | target |",
        "|---|--:|---|--:|--:|---|",
    ]
    for row in rows:
        theirs = "" if row.theirs is None else f"{_figure(row.theirs)} {row.unit}"
        ratio = "" if row.theirs is None else _figure(row.theirs / row.ours)
        cells = [row.job, f"{_figure(row.ours)} {row.unit}", row.peer, theirs, ratio, row.target]
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)


def markdown(frame: pd.DataFrame) -> str:
    flat = frame.reset_index().astype(object).fillna("").astype(str)
    rule = ["---"] + ["--:"] * (flat.shape[1] - 1)
    return "\n".join(f"| {' | '.join(row)} |" for row in [flat.columns, rule, *flat.to_numpy()])


def _figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def main(measure: Callable[[Path], list[Row]]) -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("data", type=Path, help="folder of real data; see docs/benchmarks.md")
    print(table(measure(parser.parse_args().data)))
