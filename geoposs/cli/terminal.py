"""How progress, warnings and errors reach a terminal. All go to standard error."""

import io
import logging
import sys
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import typer
from typer.core import TyperGroup

from geoposs.errors import GeopossError, GeopossWarning

_BAR = 30


class PlainErrors(TyperGroup):
    """Runs a command with its steps shown, and with a paragraph in place of a traceback."""

    def main(self, *args: Any, **options: Any) -> Any:
        # A pipe on Windows holds few letters, and one that it lacks must not stop the work.
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(errors="replace")
        return super().main(*args, **options)

    def invoke(self, ctx: Any) -> Any:
        try:
            with _narrated():
                return super().invoke(ctx)
        except GeopossError as error:
            typer.secho(f"Error: {error}", err=True, fg="red")
            raise typer.Exit(1) from error


class _Steps(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self._start = time.monotonic()

    def emit(self, record: logging.LogRecord) -> None:
        minutes, seconds = divmod(int(time.monotonic() - self._start), 60)
        line, done = f"{minutes:3d}:{seconds:02d}  {record.getMessage()}", 1.0
        if hasattr(record, "share_done") and sys.stderr.isatty():
            done = record.share_done
            line = f"\r{line}  {'█' * round(_BAR * done):·<{_BAR}}"
        typer.secho(line, err=True, dim=True, nl=done == 1)


@contextmanager
def _narrated() -> Iterator[None]:
    logger, steps = logging.getLogger("geoposs"), _Steps()
    level = logger.level
    logger.addHandler(steps)
    logger.setLevel(logging.INFO)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("default", GeopossWarning)
            warnings.showwarning = _show_warning
            yield
    finally:
        logger.removeHandler(steps)
        logger.setLevel(level)


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    typer.secho(f"Warning: {message}", err=True, fg="yellow")
