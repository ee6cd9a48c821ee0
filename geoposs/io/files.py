"""Writing that never leaves half a file."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from geoposs.errors import GeopossError, OutputError

PathLike = str | os.PathLike[str]


def check_writable(path: PathLike) -> None:
    """Fail now, before a long job, if `path` cannot be written at its end."""
    target = Path(path)
    if target.is_dir():
        raise OutputError(f"Cannot write {target}: it is a folder. Give a file name.")
    try:
        tempfile.TemporaryFile(dir=target.parent).close()
    except OSError as error:
        raise OutputError(
            f"Cannot write {target}: {error.strerror}. "
            "Choose a folder that exists and that you may write to."
        ) from error


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a draft path, which takes the place of `path` once the block has succeeded."""
    check_writable(path)
    target = Path(path).resolve()
    try:
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".geoposs-") as folder:
            draft = Path(folder) / target.name
            yield draft
            draft.replace(target)
    except GeopossError:
        raise
    except OSError as error:
        raise OutputError(
            f"Cannot write {path}: {error.strerror or error}. Any earlier file is unchanged. "
            "Close programs that have it open, and check the free disk space."
        ) from error
