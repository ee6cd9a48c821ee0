"""A first run, with nothing compiled, beside release 0.1.0: python benchmarks/whole_job.py DATA

The release is taken from this repository's history, and runs on the same libraries.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import Row, main, seconds

RELEASE, REPOSITORY = "0f36c88", Path(__file__).resolve().parents[1]


def first_run(source: Path, words: list[str | Path]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        fresh = {"PYTHONPATH": str(source), "NUMBA_CACHE_DIR": folder}
        command = [
            sys.executable,
            "-m",
            "geoposs",
            *words,
            "-o",
            "value.gpkg",
            "--report",
            "value.html",
        ]
        subprocess.run(command, cwd=folder, env=os.environ | fresh, check=True, capture_output=True)


def measure(data: Path) -> list[Row]:
    paris = data.resolve() / "paris"
    files = {"--streets": "streets", "--buildings": "buildings_11e", "--sales": "sales"}
    jobs = {
        "the demo": ["demo"],
        "Paris": [
            "run",
            *(w for flag, name in files.items() for w in (flag, paris / f"{name}.parquet")),
        ],
    }
    with tempfile.TemporaryDirectory() as release:
        archive = subprocess.check_output(["git", "archive", RELEASE], cwd=REPOSITORY)
        subprocess.run(["tar", "-x"], input=archive, cwd=release, check=True)
        return [
            Row(
                f"{name}, to a GeoPackage and a report",
                seconds(lambda words=words: first_run(REPOSITORY, words), repeats=3),
                "geoposs 0.1.0",
                seconds(lambda words=words: first_run(Path(release), words), repeats=3),
            )
            for name, words in jobs.items()
        ]


if __name__ == "__main__":
    main(measure)
