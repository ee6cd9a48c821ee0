"""What every search is given: the data, a measure, and the user's edges."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Sequence
from itertools import combinations

import numpy as np

from geoposs.errors import InputError
from geoposs.graphs.data.attributes import Scope, positions
from geoposs.graphs.data.projections import Projections
from geoposs.graphs.inference.structure import Edge, Structure, cycle_in
from geoposs.graphs.limits import listing
from geoposs.graphs.search.measures import Measure

NamedEdges = Iterable[Sequence[Hashable]]
DECIMALS = 13  # scores that agree this far are tied, whatever the order of their additions


class Problem:
    """A required edge keeps its direction in a directed search; a forbidden one bans both."""

    def __init__(
        self, source: Projections, measure: Measure, required: NamedEdges, forbidden: NamedEdges
    ) -> None:
        self.source = source
        self.measure = measure
        self.count = len(source.names)
        self.arcs = sorted({self._edge(edge) for edge in required})
        self.required = {undirected(*arc) for arc in self.arcs}
        self.forbidden = {undirected(*self._edge(edge)) for edge in forbidden}
        if both := self.required & self.forbidden:
            raise InputError(
                f"The edge between {self.named(min(both))} is both required and forbidden."
            )

    def free_pairs(self) -> list[Edge]:
        """List the pairs that the search may link or leave apart."""
        settled = self.required | self.forbidden
        return [pair for pair in combinations(range(self.count), 2) if pair not in settled]

    def strengths(self, scopes: Sequence[Scope], *, directed: bool) -> np.ndarray:
        """Score each child (first) with its parents, so that larger means more dependent."""
        formula = self.measure.formula if directed else self.measure.both_ways
        return self.measure.sign * self.source.score(scopes, formula).round(DECIMALS)

    def check_acyclic(self) -> None:
        if cycle := cycle_in(self.arcs):
            raise InputError(
                f"The required edges form a cycle through {self.named(cycle)}. Drop one of them."
            )

    def named(self, attributes: Iterable[int]) -> str:
        return listing(self.source.names[attribute] for attribute in attributes)

    def _edge(self, edge: Sequence[Hashable]) -> Edge:
        if isinstance(edge, str) or not isinstance(edge, Iterable) or len(edge) != 2:
            raise InputError(f"Give edges as a list of pairs, as in [('a', 'b')]; got {edge!r}.")
        first, second = positions(list(edge), self.source.domains)
        return first, second


class Search(ABC):
    """A way to choose a graph, with its settings."""

    @abstractmethod
    def _run(self, problem: Problem) -> Structure: ...


def undirected(first: int, second: int) -> Edge:
    return (first, second) if first < second else (second, first)
