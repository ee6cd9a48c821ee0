"""The terms that add up to the log price. docs/method.md has their formulas.

Each `usual` standard deviation is a round figure near the middle of those that were learned in the
cities of the evidence. It counts for one observation, so only a small town leans on it.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.spatial import KDTree

from geoposs.market.field.bases import (
    SPARE,
    Basis,
    Constant,
    Curve,
    Design,
    Lattice,
    Levels,
    Mesh,
    Ramp,
    Slopes,
    cells_of,
    reads_the_place,
)
from geoposs.market.field.sets import spread_out

#: The kinds of term: traits and date city-wide, place, one address, traits' local slopes, and local
#: drift in time.
ROLES = ("home", "place", "address", "slope", "drift")
#: The roles that change with the home or the date.
OF_HOME = ("home", "slope", "drift")
#: Each grid's cells hold whole cells of the finer ones, which keeps the solver's separators thin.
BLOCK_METRES, NEIGHBOURHOOD_METRES, DISTRICT_METRES = 150.0, 300.0, 1200.0
#: A patch with more neighbourhoods than this is split or, with too few sales, given wider ones.
MOST_CELLS = 10_000
# Beyond this many districts, surfaces other than the price level get cells of twice the width.
# They lie on top of each other, and the solver's time grows with the cube of their number.
_MANY_DISTRICTS = 160
_KNOT_QUANTILES = np.concatenate([[0.002], np.linspace(0.02, 0.98, 10), [0.998]])
_MOST_TIME_KNOTS = 240
_FEWEST_OF_A_TYPE, _MOST_SURFACES = 30, 5


@dataclass(frozen=True)
class Term:
    """The tensor product of `bases`. If one of them reads the place, it comes first."""

    name: str
    role: str
    usual: float
    bases: list[Basis]

    def __len__(self) -> int:
        return math.prod(map(len, self.bases))

    def design(self, rows: pd.DataFrame) -> sparse.csr_array:
        return design([self], rows)

    def root(self) -> sparse.csr_array:
        return reduce(lambda a, b: sparse.kron(a, b, "csr"), [each.root() for each in self.bases])

    def points(self) -> np.ndarray:
        """Where each row of the root lies, or NaN for everywhere."""
        first = self.bases[0]
        if isinstance(first, Lattice):
            return first.points.repeat(len(self) // len(first), axis=0)
        return np.full((len(self), 2), np.nan)


def design(terms: Sequence[Term], rows: pd.DataFrame) -> sparse.csr_array:
    """The regression's matrix for some rows, with the terms' columns side by side."""
    if "set" in rows:
        return sparse.hstack([_over_sets(term, rows) for term in terms], format="csr")
    entries = [_entries(term, rows) for term in terms]
    widths = [columns.shape[1] for columns, _ in entries]
    columns, weights = (np.empty((len(rows), sum(widths)), kind) for kind in (np.int32, float))
    at = first = 0
    for term, width, (own, factors) in zip(terms, widths, entries, strict=True):
        columns[:, at : at + width], weights[:, at : at + width] = first + own, factors
        at, first = at + width, first + len(term)
    starts = np.arange(len(rows) + 1, dtype=np.int32) * np.int32(at)
    matrix = sparse.csr_array((weights.ravel(), columns.ravel(), starts), (len(rows), first))
    matrix.eliminate_zeros()
    return matrix


def _entries(term: Term, rows: pd.DataFrame) -> Design:
    columns, weights = term.bases[0].design(rows)
    for basis in term.bases[1:]:
        inner, factors = basis.design(rows)
        shape = len(rows), columns.shape[1] * inner.shape[1]
        columns = (columns[:, :, None] * len(basis) + inner[:, None, :]).reshape(shape)
        weights = (weights[:, :, None] * factors[:, None, :]).reshape(shape)
    return columns, weights


def _over_sets(term: Term, rows: pd.DataFrame) -> sparse.csr_array:
    """A row that lies somewhere in a set of spots has the mean of the first basis over them."""
    if not reads_the_place(term.bases[0]):
        return term.design(rows.drop(columns="set"))
    spots, means, which = spread_out(rows)
    matrix = (means @ replace(term, bases=term.bases[:1]).design(spots))[which]
    for basis in term.bases[1:]:
        inner, factors = (each.repeat(np.diff(matrix.indptr), 0) for each in basis.design(rows))
        columns = (matrix.indices[:, None] * len(basis) + inner).astype(np.int32).ravel()
        entries = (matrix.data[:, None] * factors).ravel(), columns, matrix.indptr * inner.shape[1]
        matrix = sparse.csr_array(entries, shape=(len(rows), matrix.shape[1] * len(basis)))
    matrix.eliminate_zeros()
    return matrix


def terms_for(sales: pd.DataFrame, streets: np.ndarray, local: Sequence[str]) -> list[Term]:
    """Every term that the columns of `sales` allow. Those of addresses come last.

    `streets` are the middles of the segments to value, of which there may be none. The worth of
    the `local` numbers may differ by place.
    """
    spots = spread_out(sales)[0] if "set" in sales else sales
    sold = spots[["x", "y"]].to_numpy()
    widening = max(1.0, math.sqrt(len(cells_of(sold, NEIGHBOURHOOD_METRES)) / MOST_CELLS))
    to_sales = KDTree(sold[:: 1 + len(sold) // 20_000]).query(streets)[0]

    def lattice(spacing: float, reach: float, margin: int = 1) -> Lattice:
        covered = np.vstack([sold, streets[to_sales < reach]])
        return Lattice.covering(covered, spacing * widening, reach * widening, margin)

    terms = [
        Term("level", "home", 1.0, [Constant()]),
        *_trait_terms(sales),
        # Its margin ties together villages that lie within its reach of each other.
        Term("district", "place", 0.25, [lattice(DISTRICT_METRES, 10_000, margin=3)]),
        Term("neighbourhood", "place", 0.12, [lattice(NEIGHBOURHOOD_METRES, 1500)]),
        Term("block", "place", 0.03, [Mesh.around(sold, BLOCK_METRES)]),
    ]
    if len(streets):
        segments = Levels("segment", np.unique(spots["segment"]), SPARE)
        terms.append(Term("segment", "place", 0.03, [segments]))

    is_large = len(cells_of(sold, DISTRICT_METRES)) > _MANY_DISTRICTS
    surface = lattice(DISTRICT_METRES * (1 + is_large), 6000)
    nearby = Mesh.around(sold, NEIGHBOURHOOD_METRES)
    if "size" in sales:
        terms.append(Term("nearby size", "slope", 0.06, [nearby, Slopes(["size"])]))
    if local:
        terms.append(Term("local traits", "slope", 0.025, [surface, Slopes(list(local))]))
    if types := _other_types(sales):
        terms.append(Term("local type", "slope", 0.06, [surface, types]))
        terms.append(Term("nearby type", "slope", 0.05, [nearby, types]))
    if "time" in sales:
        terms += _time_terms(sales, surface, nearby)
    return terms + _address_terms(sales)


def _trait_terms(sales: pd.DataFrame) -> list[Term]:
    """A ``setting_`` is a trait of the place, such as the distance to the sea."""
    terms = []
    for name, values in sales.filter(regex="^(size|(setting_)?(number|kind)_)").items():
        column = str(name)
        role = "place" if column.startswith("setting_") else "home"
        if "kind_" in column:
            terms.append(Term(column, role, 0.1, [Levels(column, np.unique(values))]))
        elif len(knots := np.unique(np.quantile(values, _KNOT_QUANTILES).round(2))) > 2:
            terms.append(Term(column, role, 0.04, [Curve(column, knots, smooth=True)]))
    if "size" in sales:
        terms.append(Term("elasticity", "home", 1.0, [Slopes(["size"])]))
    # Houses and flats differ in what a square metre adds, and in how their prices move.
    for kind in sales.filter(regex="^kind_").columns[:1]:
        levels = Levels(kind, np.unique(sales[kind]))
        terms += [
            Term(f"{name} by kind", "home", usual, [levels, Slopes([name])])
            for name, usual in (("size", 0.08), ("time", 0.01))
            if name in sales and len(levels) > 1
        ]
    if straight := list(sales.filter(regex="^(number|gap)_")):
        terms.append(Term("slopes", "home", 0.06, [Slopes(straight)]))
    if straight := list(sales.filter(regex="^setting_number_")):
        terms.append(Term("setting slopes", "place", 0.06, [Slopes(straight)]))
    return terms


def _other_types(sales: pd.DataFrame) -> Levels | None:
    """The types that have a surface of their own. The commonest has the shared one."""
    for kind in sales.filter(regex="^kind_").columns[:1]:
        counts = sales[kind].value_counts().sort_index().sort_values(ascending=False, kind="stable")
        counts = counts.iloc[1 : 1 + _MOST_SURFACES]
        if len(others := counts.index[counts >= _FEWEST_OF_A_TYPE]):
            return Levels(kind, np.sort(others.to_numpy()))
    return None


def _time_terms(sales: pd.DataFrame, surface: Lattice, nearby: Mesh) -> list[Term]:
    span = max(-sales["time"].min(), 1 / 12)

    def walk(steps: float) -> Curve:
        return Curve("time", np.linspace(-span, 0, math.ceil(steps) + 1))

    terms = [
        Term("trend", "home", 0.08, [Slopes(["time"])]),
        Term("month", "home", 0.02, [walk(min(12 * span, _MOST_TIME_KNOTS))]),
        Term("local drift", "drift", 0.02, [surface, walk(min(span / 1.5, 3))]),
        # A district that rises keeps its pace, which a random walk would not expect.
        Term("local trend", "drift", 0.008, [surface, Slopes(["time"])]),
    ]
    if span > 0.5:
        knots = np.linspace(-span, 0, min(math.ceil(4 * span), _MOST_TIME_KNOTS) + 1)
        terms.append(Term("momentum", "home", 0.03, [Curve("time", knots, smooth=True)]))
    if span > 1:
        # It hardly moves a value, but without it the ranges of a street's change are too narrow.
        terms.append(Term("nearby trend", "drift", 0.005, [nearby, Slopes(["time"])]))
        terms.append(Term("last year", "drift", 0.015, [nearby, Ramp("time", -1.0)]))
    if "size" in sales:
        terms.append(Term("size drift", "home", 0.02, [Slopes(["size"]), walk(min(span, 20))]))
    return terms


def _address_terms(sales: pd.DataFrame) -> list[Term]:
    if "address" not in sales:
        return []
    addresses = Levels("address", np.unique(sales["address"]))
    terms = [Term("address", "address", 0.04, [addresses])]
    if "size" in sales:
        terms.append(Term("address size", "address", 0.07, [addresses, Slopes(["size"])]))
    if "vagueness" in sales and len(vague := np.unique(sales["address"][sales["vagueness"] > 0])):
        # How a building with no point differs from the mean of its street or zone.
        bases: list[Basis] = [Levels("address", vague), Slopes(["vagueness"])]
        terms.append(Term("position", "address", 0.12, bases))
    if "dwelling" in sales:
        dwellings = Levels("dwelling", np.unique(sales["dwelling"]))
        terms.append(Term("dwelling", "address", 0.04, [dwellings]))
    return terms
