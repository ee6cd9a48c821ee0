"""The errors and the warning that geoposs raises on purpose."""

import importlib
import warnings
from types import ModuleType

__all__ = ["GeopossError", "GeopossWarning", "InputError", "LimitError", "OutputError"]


class GeopossError(Exception):
    """Base of every error whose message is written for the user."""


class InputError(GeopossError, ValueError):
    """Data or an option cannot be used; the message names the cause and the remedy."""


class LimitError(InputError):
    """The job would outgrow a stated size limit."""


class OutputError(GeopossError, OSError):
    """A file could not be written; any earlier file of that name is intact."""


class GeopossWarning(UserWarning):
    """The job went on, but something was set aside or deserves less trust."""


def warn(message: str) -> None:
    warnings.warn(message, GeopossWarning, stacklevel=3)


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to get it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise GeopossError(
            f"This needs {module}, which is optional. "
            f'In your geoposs checkout, run: pip install -e ".[{extra}]"'
        ) from error
