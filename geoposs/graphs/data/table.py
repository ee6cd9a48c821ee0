"""A database of weighted cases whose values may be imprecise or unknown."""

from collections.abc import Hashable, Iterable, Mapping
from copy import copy
from functools import cached_property
from itertools import compress
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from geoposs.errors import InputError
from geoposs.graphs.data.algebra import Kind
from geoposs.graphs.data.attributes import Domains, Names, as_domains, as_names, positions
from geoposs.graphs.data.boxes import Boxes, pack
from geoposs.graphs.data.cells import Column, read_column
from geoposs.graphs.data.closure import close
from geoposs.graphs.data.evidence import Evidence, read_evidence
from geoposs.graphs.data.factor import Factor
from geoposs.graphs.data.projections import Projections
from geoposs.graphs.data.screening import screened
from geoposs.graphs.data.support import event_weights, support
from geoposs.graphs.limits import MAX_CLOSURE, check_at_least, listing, not_found
from geoposs.io.files import PathLike
from geoposs.io.tables import read_table


class Tuples:
    """Distinct imprecise tuples and their weights; `len` counts them."""

    def __init__(self, boxes: Boxes, domains: Domains) -> None:
        self._boxes = boxes
        self._domains = domains

    def __len__(self) -> int:
        return len(self._boxes)

    def __repr__(self) -> str:
        return f"<{len(self):,} tuples over {listing(self._domains)}>"

    @property
    def weights(self) -> np.ndarray:
        """The weight of each tuple, in the order of `to_frame`."""
        return self._boxes.weights.copy()

    def to_frame(self) -> pd.DataFrame:
        """Return a row per tuple; a cell is a value or a frozenset of values."""
        columns = {}
        for attribute, (name, domain) in enumerate(self._domains.items()):
            sets, codes = np.unique(self._boxes.members(attribute), axis=0, return_inverse=True)
            allowed = (list(compress(domain, row)) for row in sets)
            cells = [frozenset(values) if values[1:] else values[0] for values in allowed]
            columns[name] = pd.Series(cells, dtype=object).to_numpy()[codes.ravel()]
        return pd.DataFrame(columns)


class ImpreciseTable:
    """Cases in which each cell is a value, a set of values or unknown.

    The possibility of a state (one value for every column) is the share of the total weight
    held by the cases that allow it.

    Parameters
    ----------
    frame
        A row per case. A set, list or tuple is a set of values, and so is text in braces:
        ``{red, green}``. A missing or empty cell is unknown: it allows every value.
    unknown
        A further mark for an unknown value.
    weights
        The name of a column, or one number per row: how many cases the row stands for.
    domains
        The values of some columns. For the others, a categorical column's categories are taken,
        or else the values that occur, sorted.
    closure_limit
        How many tuples the closure may add to the distinct cases before it is refused.

    Examples
    --------
    >>> import pandas as pd
    >>> from geoposs import graphs
    >>> table = graphs.ImpreciseTable(pd.DataFrame({"colour": ["red", "?"], "size": [1, {1, 2}]}))
    >>> table.project("colour").to_dict(), table.project("size").to_dict()
    ({'red': 1.0}, {1: 1.0, 2: 0.5})
    """

    def __init__(
        self,
        frame: pd.DataFrame,
        unknown: Any = "?",
        *,
        weights: Hashable | Iterable[float] | None = None,
        domains: Mapping[Any, Iterable[Any]] | None = None,
        closure_limit: int = MAX_CLOSURE,
    ) -> None:
        _check_frame(frame)
        check_at_least("closure_limit", closure_limit, 0)
        frame, row_weights = _split_weights(frame, weights)
        declared = as_domains(domains or {})
        as_names(list(declared), dict.fromkeys(frame.columns, ()))
        columns = {
            name: _checked(name, read_column(name, cells, unknown, declared.get(name)))
            for name, cells in frame.items()
        }
        self.domains: Domains = {name: column.domain for name, column in columns.items()}
        self.attributes = tuple(self.domains)
        self.total_weight = float(row_weights.sum())
        self._rows = len(frame)
        self._cases = pack(list(columns.values()), row_weights)
        self._closure_limit = int(closure_limit)

    @classmethod
    def from_csv(
        cls,
        path: PathLike,
        unknown: str = "?",
        *,
        columns: Iterable[str] | None = None,
        weights: str | None = None,
        domains: Mapping[str, Iterable[str]] | None = None,
        closure_limit: int = MAX_CLOSURE,
        encoding: str | None = None,
        as_written: bool = False,
    ) -> "ImpreciseTable":
        """Read all or some `columns` of a CSV or Excel file, in which every value is text.

        Rows of units, totals and notes are left out, and marks such as ``NaN``, ``n/a`` and
        ``#DIV/0!`` count as unknown. A warning names each, and `as_written` turns this off. Name
        the `encoding` of a CSV file that is not UTF-8.
        """
        frame = read_table(path, encoding=encoding)
        if not as_written:
            frame = screened(frame, unknown, domains)
        if columns is not None:
            kept = as_names(columns, dict.fromkeys(frame.columns, ()))
            frame = frame[kept + [name for name in frame if name == weights and name not in kept]]
        return cls(frame, unknown, weights=weights, domains=domains, closure_limit=closure_limit)

    def __len__(self) -> int:
        return self._rows

    def __repr__(self) -> str:
        return (
            f"<ImpreciseTable: {len(self):,} rows, {len(self._cases):,} distinct, "
            f"over {listing(self.attributes)}>"
        )

    def distinct(self) -> Tuples:
        """Return the cases, with equal ones merged and their weights added."""
        return Tuples(self._cases, self.domains)

    def closure(self) -> Tuples:
        """Return all intersections of cases, each weighing as much as the cases that contain it."""
        return Tuples(self._closure, self.domains)

    def support(self) -> Tuples:
        """Return every state that some case allows, weighing as much as the cases that allow it.

        A few unknown cells make this list very long, and nothing else here needs it.
        """
        return Tuples(support(self._cases, self.attributes), self.domains)

    def possibility(self, event: Evidence) -> pd.Series:
        """Return the `share` of the cases that allow an event, and two bounds on it.

        The event gives some attributes a value or a set of values. The bounds are all that the
        degrees of single states can tell: `lower` is the largest degree in the event, which is
        what a network works with, and `upper` is the sum of the degrees, but at most 1.

        Examples
        --------
        >>> import pandas as pd
        >>> from geoposs import graphs
        >>> table = graphs.ImpreciseTable(pd.DataFrame({"rooms": [1, 2, {1, 2}, 3, 3]}))
        >>> table.possibility({"rooms": {1, 2}}).to_dict()
        {'lower': 0.4, 'share': 0.6, 'upper': 0.8}
        """
        vectors = read_evidence(event, self.domains)
        if graded := [name for name, degrees in vectors.items() if (degrees % 1).any()]:
            raise InputError(
                f"An event cannot be graded. Give {listing(graded)} a value or a set of values."
            )
        allowed = {self.attributes.index(name): degrees > 0 for name, degrees in vectors.items()}
        shares = np.divide(event_weights(self._cases, self._closure, allowed), self.total_weight)
        return pd.Series(shares.clip(max=1), ["lower", "share", "upper"], name="possibility")

    def project(self, columns: Names) -> pd.Series:
        """Return the exact maximum projection onto `columns`, as degrees indexed by value."""
        return self.factor(columns).to_series()

    def factor(self, columns: Names | None = None, *, kind: Kind = "possibilistic") -> Factor:
        """Return the projection onto `columns` (by default all) as a factor of any kind.

        For probabilities, a case's weight is shared evenly among the states that it allows.
        """
        scope = positions(self.attributes if columns is None else columns, self.domains)
        if not scope:
            raise InputError("Name at least one column.")
        return self._projections(kind).factor(scope)

    @cached_property
    def _closure(self) -> Boxes:
        return close(self._cases, self.attributes, self._closure_limit)

    def _with_cases(self, cases: Boxes) -> "ImpreciseTable":
        table = copy(self)
        vars(table).pop("_closure", None)
        table._cases, table._rows, table.total_weight = cases, len(cases), cases.weights.sum()
        return table

    def _projections(self, kind: Kind) -> Projections:
        boxes = self._closure if kind == "possibilistic" else self._cases
        return Projections(self.domains, kind, boxes, self.total_weight, self._cases)


Data: TypeAlias = ImpreciseTable | pd.DataFrame | Factor


def projections_of(data: Data, kind: Kind | None) -> Projections:
    """Prepare a table, or a joint distribution given as a factor, for projecting."""
    if not isinstance(data, Factor):
        table = data if isinstance(data, ImpreciseTable) else ImpreciseTable(data)
        return table._projections(kind or "possibilistic")
    if kind not in (None, data.kind):
        raise InputError(f"The factor is {data.kind}, so it cannot give a {kind} result.")
    return Projections.of_joint(data)


def _check_frame(frame: pd.DataFrame) -> None:
    if not isinstance(frame, pd.DataFrame):
        raise InputError(
            f"Expected a DataFrame, but got {type(frame).__name__}. "
            "For a file, use ImpreciseTable.from_csv."
        )
    if frame.empty:
        raise InputError("The table is empty. Give at least one row and one column.")
    if frame.columns.has_duplicates:
        repeated = frame.columns[frame.columns.duplicated()]
        raise InputError(f"Several columns are named {listing(repeated)}. Rename or drop them.")


def _split_weights(frame: pd.DataFrame, weights: Any) -> tuple[pd.DataFrame, np.ndarray]:
    if weights is not None and not pd.api.types.is_list_like(weights):
        if weights not in frame.columns:
            raise not_found("column of weights", weights, frame.columns)
        frame, weights = frame.drop(columns=weights), frame[weights]
        _check_frame(frame)
    return frame, read_weights(frame.index, weights)


def read_weights(rows: pd.Index, weights: Any) -> np.ndarray:
    if weights is None:
        return np.ones(len(rows))
    if not isinstance(weights, pd.Series):
        weights = pd.Series(list(weights))
    elif not weights.index.equals(rows):
        raise InputError("The weights and the table differ in their index. Align them first.")
    if len(weights) != len(rows):
        raise InputError(f"There are {len(weights):,} weights for {len(rows):,} rows.")
    numbers = pd.to_numeric(weights, errors="coerce").to_numpy(float, na_value=np.nan)
    bad = ~(np.isfinite(numbers) & (numbers >= 0))
    if bad.any():
        raise InputError(
            f"{bad.sum():,} of the weights cannot be used, the first being "
            f"{weights[bad].tolist()[0]!r} in row {rows[bad].tolist()[0]!r}. "
            "Give each row a number of at least 0, such as 2 or 0.5."
        )
    if not numbers.any():
        raise InputError("All weights are zero. Give at least one row a positive weight.")
    return numbers


def _checked(name: Hashable, column: Column) -> Column:
    if column.strangers:
        raise InputError(
            f"Column {name!r} holds {listing(column.strangers)}, but its domain is "
            f"{listing(column.domain)}. Correct the cells or widen the domain."
        )
    if not column.domain:
        raise InputError(
            f"Column {name!r} is unknown in every row. Leave it out, or list its values in domains."
        )
    return column
