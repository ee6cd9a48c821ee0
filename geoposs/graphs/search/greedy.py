"""Choosing each attribute's parents one at a time."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import networkx as nx

from geoposs.errors import InputError
from geoposs.graphs.data.attributes import positions
from geoposs.graphs.inference.structure import Structure
from geoposs.graphs.limits import check_at_least
from geoposs.graphs.search.problem import Problem, Search, undirected


@dataclass(frozen=True, kw_only=True)
class GreedyParents(Search):
    """Give each attribute the earlier one that raises its score most, until none does.

    The result is directed. With "k2_gain" this is the K2 algorithm. Ties go to the earlier
    attribute.

    Parameters
    ----------
    order
        All attributes, parents before children. By default the order of the columns, changed
        only as far as the required edges need.
    max_parents
        Where to stop adding; required parents count, but are always kept.

    Examples
    --------
    >>> import pandas as pd
    >>> from geoposs import graphs
    >>> flats = pd.DataFrame({"era": list("oooonn"), "lift": list("nnnyyy")})
    >>> graphs.learn(flats, search=graphs.GreedyParents(order=["lift", "era"])).edges
    [('lift', 'era')]
    """

    order: Sequence[Hashable] | None = None
    max_parents: int = 2

    def _run(self, problem: Problem) -> Structure:
        check_at_least("max_parents", self.max_parents, 0)
        order = self._order(problem)
        eligible = {
            child: [
                other for other in order[:i] if undirected(other, child) not in problem.forbidden
            ]
            for i, child in enumerate(order)
        }
        families = list(Structure.of(problem.count, problem.arcs, directed=True).scopes)
        scores: dict[int, float] = {}
        # All families of one size grow together, so that their tables are scored in batches.
        for size in range(1, min(self.max_parents, problem.count) + 1):
            growing = [family for family in families if len(family) == size]
            unscored = [family for family in growing if family[0] not in scores]
            baselines = problem.strengths(unscored, directed=True).tolist()
            scores.update(zip([family[0] for family in unscored], baselines, strict=True))
            candidates = [
                (*family, parent)
                for family in growing
                for parent in eligible[family[0]]
                if parent not in family
            ]
            strengths = problem.strengths(candidates, directed=True).tolist()
            for candidate, score in zip(candidates, strengths, strict=True):
                child = candidate[0]
                if score > scores[child]:
                    families[child], scores[child] = candidate, score
        return Structure(tuple(families), directed=True)

    def _order(self, problem: Problem) -> list[int]:
        if self.order is None:
            problem.check_acyclic()
            graph = nx.empty_graph(problem.count, nx.DiGraph)
            graph.add_edges_from(problem.arcs)
            return list(nx.lexicographical_topological_sort(graph))
        order = list(positions(list(self.order), problem.source.domains))
        if missing := sorted(set(range(problem.count)) - set(order)):
            raise InputError(f"The order lacks {problem.named(missing)}. List every attribute.")
        for parent, child in problem.arcs:
            if order.index(parent) > order.index(child):
                raise InputError(
                    f"The required edge {problem.named((parent, child))} runs against the order. "
                    "Reverse the edge, or put the parent first."
                )
        return order
