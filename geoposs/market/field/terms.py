"""What the field is made of. Each term is added to the log price."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np
import pandas as pd
from scipy import sparse

from geoposs.market.field.bases import Basis, Constant, Curve, Lattice, Levels, Slopes, Streets
from geoposs.market.field.sets import spread_out
from geoposs.market.ground import Ground

#: What a term speaks of: the home and the date anywhere, the place, one address, the local worth
#: of traits, and the local drift in time.
ROLES = ("home", "place", "address", "slope", "drift")
FINE_METRES = 300.0
# Coarse cells that hold whole fine ones tie fewer unknowns together, which keeps the solver quick.
_COARSE_METRES = 4 * FINE_METRES
#: A patch with more cells than this is split or, with too few sales for that, given wider cells.
MOST_CELLS = 10_000
_KNOT_QUANTILES = np.concatenate([[0.002], np.linspace(0.02, 0.98, 10), [0.998]])
_MOST_TIME_KNOTS = 240
# Beyond this many cells, a recent move for each neighbourhood would slow the solver too much.
_FEW_CELLS = 600


@dataclass(frozen=True)
class Term:
    """The product of `bases`. Its `usual` standard deviation is where learning starts."""

    name: str
    role: str
    usual: float
    bases: list[Basis]

    def __len__(self) -> int:
        return math.prod(map(len, self.bases))

    def design(self, rows: pd.DataFrame) -> sparse.csr_array:
        if "set" in rows and self.role in ("place", "slope", "drift"):
            return self._over_sets(rows)
        columns, weights = self.bases[0].design(rows)
        for basis in self.bases[1:]:
            inner, factors = basis.design(rows)
            columns = columns[:, :, None] * len(basis) + inner[:, None, :]
            weights = weights[:, :, None] * factors[:, None, :]
        starts = np.arange(len(rows) + 1, dtype=np.int32) * math.prod(columns.shape[1:])
        parts = weights.flatten(), columns.astype(np.int32).ravel(), starts
        matrix = sparse.csr_array(parts, shape=(len(rows), len(self)))
        matrix.eliminate_zeros()
        return matrix

    def _over_sets(self, rows: pd.DataFrame) -> sparse.csr_array:
        """The first basis is the one that reads the place, so it is averaged over each set."""
        spots, means, which = spread_out(rows)
        matrix = (means @ replace(self, bases=self.bases[:1]).design(spots))[which]
        for basis in self.bases[1:]:
            inner, factors = (each.repeat(np.diff(matrix.indptr), 0) for each in basis.design(rows))
            columns = (matrix.indices[:, None] * len(basis) + inner).astype(np.int32).ravel()
            parts = (
                (matrix.data[:, None] * factors).ravel(),
                columns,
                matrix.indptr * inner.shape[1],
            )
            matrix = sparse.csr_array(parts, shape=(len(rows), matrix.shape[1] * len(basis)))
        return matrix

    def precision(self) -> sparse.sparray:
        return reduce(sparse.kron, [basis.precision() for basis in self.bases])


def design(terms: list[Term], rows: pd.DataFrame) -> sparse.csr_array:
    return sparse.hstack([term.design(rows) for term in terms], format="csr")


def terms_for(
    ground: Ground, segments: np.ndarray, sales: pd.DataFrame, local: Sequence[str]
) -> list[Term]:
    """Every term that the columns of `sales` allow, over the given segments of the ground.

    Besides a spot's columns, sales may have ``time`` (years, up to 0), ``size``, ``number_*``,
    ``gap_*``, ``kind_*``, ``address`` and ``dwelling``. The worth of the `local` numbers may
    differ by place. The terms of the address and the dwelling come last.
    """
    xy = np.concatenate([ground.middle[segments], sales[["x", "y"]].to_numpy()])
    widening = max(1.0, math.sqrt(cells(xy) / MOST_CELLS))

    def lattice(spacing: float, reach: float) -> Lattice:
        return Lattice.covering(xy, spacing * widening, reach * widening)

    graph = Streets.along(ground.ends[segments], ground.length[segments], reach=600)
    terms = [
        Term("level", "home", 1.0, [Constant()]),
        *_dwelling_terms(sales),
        Term("district", "place", 0.2, [lattice(_COARSE_METRES, 10_000)]),
        Term("neighbourhood", "place", 0.08, [lattice(FINE_METRES, 1500)]),
        Term("street graph", "place", 0.04, [graph]),
        Term("segment", "place", 0.03, [Levels("segment", segments)]),
    ]
    if "size" in sales:
        terms.append(
            Term("local size", "slope", 0.05, [lattice(_COARSE_METRES, 4000), Slopes(["size"])])
        )
    if local:
        terms.append(
            Term(
                "local traits", "slope", 0.015, [lattice(_COARSE_METRES, 6000), Slopes(list(local))]
            )
        )
    if "time" in sales:
        terms += _time_terms(sales, lattice(_COARSE_METRES, 6000))
        if cells(xy) <= _FEW_CELLS and sales["time"].min() < -1:
            lately = Curve("time", np.array([-2.0, 0.0]))
            terms.append(Term("take-off", "drift", 0.015, [lattice(FINE_METRES, 1000), lately]))
    for name in ("address", "dwelling"):
        if name in sales:
            terms.append(Term(name, "address", 0.04, [Levels(name, np.unique(sales[name]))]))
    return terms + _imprecision_terms(sales)


def cells(xy: np.ndarray) -> int:
    return len(pd.unique(np.floor(xy / FINE_METRES) @ [1, 1j]))


def _dwelling_terms(sales: pd.DataFrame) -> list[Term]:
    terms = [
        Term(kind, "home", 0.1, [Levels(kind, np.unique(sales[kind]))])
        for kind in sales.filter(regex="^kind_")
    ]
    for number, values in sales.filter(regex="^(size|number_)").items():
        if len(knots := np.unique(np.quantile(values, _KNOT_QUANTILES).round(2))) > 2:
            terms.append(Term(str(number), "home", 0.04, [Curve(str(number), knots, smooth=True)]))
    if "size" in sales:
        terms.append(Term("elasticity", "home", 1.0, [Slopes(["size"])]))
    if moving := [name for name in ("size", "time") if name in sales]:
        # Houses and flats differ in what a square metre adds, and in how their prices move.
        for kind in sales.filter(regex="^kind_").columns[:1]:
            levels = Levels(kind, np.unique(sales[kind]))
            usual = {"size": 0.08, "time": 0.01}
            terms += [
                Term(f"{name} by kind", "home", usual[name], [levels, Slopes([name])])
                for name in moving
            ]
    if straight := list(sales.filter(regex="^(number|gap)_")):
        terms.append(Term("slopes", "home", 0.06, [Slopes(straight)]))
    return terms


def _imprecision_terms(sales: pd.DataFrame) -> list[Term]:
    """How a building differs from the mean of its set, and a sale from the middle of its ranges."""
    terms = []
    for name, key, scale, usual in (
        ("position", "address", "vagueness", 0.12),
        ("ranges", "sale", "doubt", 1.0),
    ):
        if scale in sales and len(keys := np.unique(sales[key][sales[scale] > 0])):
            terms.append(Term(name, "address", usual, [Levels(key, keys), Slopes([scale])]))
    return terms


def _time_terms(sales: pd.DataFrame, lattice: Lattice) -> list[Term]:
    span = max(-sales["time"].min(), 1 / 12)

    def walk(steps: float) -> Curve:
        return Curve("time", np.linspace(-span, 0, math.ceil(steps) + 1))

    terms = [
        Term("trend", "home", 0.1, [Slopes(["time"])]),
        Term("month", "home", 0.03, [walk(min(12 * span, _MOST_TIME_KNOTS))]),
        Term("local drift", "drift", 0.02, [lattice, walk(min(span / 1.5, 3))]),
        # A district that takes off keeps its pace, which a random walk would not expect.
        Term("local trend", "drift", 0.008, [lattice, Slopes(["time"])]),
    ]
    if span > 0.5:
        knots = np.linspace(-span, 0, min(math.ceil(4 * span), _MOST_TIME_KNOTS) + 1)
        terms.append(Term("momentum", "home", 0.04, [Curve("time", knots, smooth=True)]))
    if "size" in sales:
        terms.append(Term("size drift", "home", 0.02, [Slopes(["size"]), walk(min(span, 20))]))
    return terms
