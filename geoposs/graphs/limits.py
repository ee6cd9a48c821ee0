"""How large a job may be, and the refusals that name what is too large."""

import difflib
import math
from collections.abc import Collection, Hashable, Iterable, Mapping
from typing import TypeVar

from geoposs.errors import InputError, LimitError

MAX_VALUES = 1_000  # in one attribute's domain
MAX_CLOSURE = 2_000_000  # tuples that intersection may add to the cases
MAX_SUPPORT = 5_000_000  # tuples listed on the way to the support
MAX_BYTES = 500_000_000  # of either; only very wide tables reach it before their limit
MAX_CELLS = 10_000_000  # in one table
MAX_TOTAL_CELLS = 50_000_000  # in all tables of a network or a join tree
BATCH_CELLS = 2_000_000  # worked on at a time, where a job can be cut into batches

Choice = TypeVar("Choice")


def listing(items: Iterable[object], *, most: int = 12) -> str:
    """Quote the first few items for a message."""
    quoted = [repr(item) for item in items]
    more = f" and {len(quoted) - most:,} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + more


def check_cells(sizes: Mapping[Hashable, int], remedy: str) -> None:
    """Refuse a table over attributes with these domain sizes if it would be too large."""
    cells = math.prod(sizes.values())
    if cells > MAX_CELLS:
        count = f"{cells:,}" if cells < 10**15 else f"about 10^{math.log10(cells):.0f}"
        raise LimitError(
            f"A table over {listing(sizes)} would have {count} cells; "
            f"the limit is {MAX_CELLS:,}. {remedy}"
        )


def check_tables(tables: list[dict[Hashable, int]], remedy: str) -> None:
    """Refuse a set of tables if one of them, or all together, would be too large."""
    cells = [math.prod(sizes.values()) for sizes in tables]
    largest = tables[cells.index(max(cells))]
    check_cells(largest, remedy)
    if sum(cells) > MAX_TOTAL_CELLS:
        raise LimitError(
            f"The {len(tables):,} tables would have {sum(cells):,} cells together; the limit is "
            f"{MAX_TOTAL_CELLS:,}. The largest is over {listing(largest)}. {remedy}"
        )


def not_found(what: str, name: object, known: Collection[object]) -> InputError:
    """Build the error for a name that is not among the known ones."""
    by_text = {str(item).casefold(): item for item in known}
    close = difflib.get_close_matches(str(name).casefold(), by_text, n=1)
    hint = f" Did you mean {by_text[close[0]]!r}?" if close else ""
    return InputError(f"Unknown {what}: {name!r}.{hint} Choose from {listing(known, most=20)}.")


def check_among(what: str, name: str, choices: Collection[str]) -> None:
    if not isinstance(name, str) or name not in choices:
        raise not_found(what, name, choices)


def choose(what: str, name: str, choices: Mapping[str, Choice]) -> Choice:
    check_among(what, name, choices)
    return choices[name]


def check_at_least(option: str, value: float, least: float) -> None:
    if not least <= value < math.inf:
        raise InputError(f"{option} must be a number of at least {least}, but is {value!r}.")
