"""Parsing tables of sales and of homes: which column is which, and what its cells mean."""

from typing import Any

from geoposs.lazy import Unloaded


def __getattr__(name: str) -> Any:
    """Manuals up to 0.3 import `check_sales` from here."""
    if name == "check_sales":
        return Unloaded("sales").check_sales
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
