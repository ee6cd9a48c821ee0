"""Naming files, and writing that never leaves half a file or replaces an input."""

import os
import secrets
import shutil
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from geoposs.errors import GeopossError, InputError, OutputError

PathLike = str | os.PathLike[str]

_DRAFTS = ".geoposs-"
_MINUTE, _DAY = 60, 86_400
# The files that lie beside one with this suffix, and are part of it.
_SIDE_FILES = {
    ".shp": (".shx", ".dbf", ".prj", ".cpg", ".qix", ".sbn", ".sbx", ".shp.xml"),
    ".tab": (".dat", ".map", ".id", ".ind"),
    ".mif": (".mid",),
    ".gpkg": (".gpkg-wal", ".gpkg-shm"),
    ".tif": (".tfw", ".prj", ".tif.aux.xml", ".tif.ovr"),
    ".asc": (".prj",),
}


def split_source(path: PathLike) -> tuple[Path, str | None]:
    """Split ``file:part`` into a file that exists and its sheet or layer."""
    whole = Path(path).expanduser()
    file, _, part = str(whole).rpartition(":")
    if os.path.exists(whole):  # noqa: PTH110, as Path.exists fails on a name that is too long
        return whole, None
    if file and os.path.exists(file):  # noqa: PTH110
        return Path(file), part
    raise InputError(f"There is no file {path}. Check its name and its folder.")


def check_distinct(inputs: Iterable[PathLike | None], outputs: Iterable[PathLike | None]) -> None:
    """Refuse an output that would replace an input, a part of one, or another output.

    Inputs may be written ``file:layer``. None, and inputs that do not exist, are passed over.

    >>> check_distinct(["sales.csv"], ["value.gpkg", None, "./value.gpkg"])
    Traceback (most recent call last):
    geoposs.errors.OutputError: Two outputs are named ./value.gpkg. Give each its own name.
    """
    sources = []
    for given in filter(None, inputs):
        with suppress(InputError):
            sources.append(split_source(given)[0])
    targets: list[Path] = []
    for output in filter(None, outputs):
        target = Path(output).expanduser()
        for source in sources:
            if clash := _clash(source, target):
                raise OutputError(
                    f"Cannot write {output}: it {clash} {source}. Give the output another name "
                    "or folder."
                )
        if any(_same(target, other) for other in targets):
            raise OutputError(f"Two outputs are named {output}. Give each its own name.")
        targets.append(target)


def _clash(source: Path, target: Path) -> str | None:
    if _same(source, target):
        return "would replace the input"
    if source.is_dir():
        inside = any(_same(source, folder) for folder in Path(os.path.realpath(target)).parents)
        return "would lie inside the input folder" if inside else None
    suffixes = _SIDE_FILES.get(source.suffix.lower(), ())
    sides = (source.with_suffix(case(each)) for each in suffixes for case in (str.lower, str.upper))
    return "is a part of the input" if any(_same(side, target) for side in sides) else None


def _same(one: Path, other: Path) -> bool:
    try:
        return one.samefile(other)
    except OSError:  # one of them is yet to be written
        case = str.casefold if sys.platform in ("darwin", "win32") else str
        return case(os.path.realpath(one)) == case(os.path.realpath(other))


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
    if sys.platform == "win32" and target.exists():
        _check_replaceable(target)


def _check_replaceable(target: Path) -> None:
    """Windows replaces no file that is open or read-only, though an open one may be written to."""
    if not os.access(target, os.W_OK):
        raise OutputError(f"Cannot replace {target}: it is read-only. Give another name.")
    try:
        target.rename(target)  # changes nothing, and needs the same right as replacing it
    except OSError as error:
        raise OutputError(
            f"Cannot replace {target}: another program has it open. Remove its layers from QGIS "
            "or close it in Excel, or give another name."
        ) from error


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a draft path, which takes the place of `path` once the block has succeeded."""
    check_writable(path)
    target = Path(path).resolve()
    _sweep(target.parent)
    # Not a folder of `tempfile`: on Windows, files made there keep its owner-only rights.
    folder = target.parent / f"{_DRAFTS}{secrets.token_hex(4)}"
    try:
        folder.mkdir()
        with _locked(folder):
            draft = folder / target.name
            yield draft
            with suppress(OSError):  # a file that its owner made private stays so
                shutil.copymode(target, draft)
            draft.replace(target)
    except GeopossError:
        raise
    except OSError as error:
        raise OutputError(
            f"Cannot write {path}: {error.strerror or error}. Any earlier file is unchanged. "
            "Close programs that have it open, and check the free disk space."
        ) from error
    finally:
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def _locked(folder: Path) -> Iterator[bool | None]:
    """Hold a lock that ends with the process, however it ends. None where there are no locks."""
    if sys.platform == "win32":
        yield None
        return
    import fcntl

    descriptor = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            held: bool | None = True
        except OSError as error:
            held = False if isinstance(error, BlockingIOError) else None
        yield held
    finally:
        os.close(descriptor)


def _sweep(parent: Path) -> None:
    """Remove the drafts that killed runs left here, but none that a live run is writing."""
    for folder in parent.glob(_DRAFTS + "[a-z0-9_]" * 8):
        with suppress(OSError):
            age, drafts = time.time() - folder.stat().st_mtime, list(folder.iterdir())
            # A new, empty folder may be about to be locked.
            if drafts or age > _MINUTE:
                with _locked(folder) as held:
                    if held or (held is None and age > _DAY):
                        shutil.rmtree(folder)
