"""Random graphs with hypertree structure, which need no triangulation."""

import math
import random
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache, reduce
from itertools import combinations

import numpy as np

from geoposs.errors import InputError
from geoposs.graphs.data.attributes import Scope
from geoposs.graphs.inference import quality
from geoposs.graphs.inference.structure import Edge, edges_within, join, triangulate
from geoposs.graphs.limits import MAX_CELLS, check_among, check_at_least, check_cells
from geoposs.graphs.search.problem import DECIMALS, Problem, Search

Cliques = tuple[Scope, ...]


class Hypertree:
    """A set of cliques that grows by two rules, which keep it free of cycles.

    A new clique must join separate components, and must meet each of them within one clique
    that is already there.
    """

    def __init__(self, count: int, cliques: Iterable[Scope] = ()) -> None:
        self._component = list(range(count))
        self._members = {node: [node] for node in range(count)}
        self._holding = [[frozenset([node])] for node in range(count)]
        for clique in cliques:
            self.add(clique)

    def cliques(self) -> Cliques:
        return tuple(sorted({tuple(sorted(each)) for held in self._holding for each in held}))

    def links(self, first: int, second: int) -> bool:
        return any(second in clique for clique in self._holding[first])

    def add(self, clique: Scope) -> None:
        """Add `clique` if the rules allow it, dropping the cliques that it contains."""
        components = {self._component[node] for node in clique}
        if len(components) < 2 or not self._meets_properly(clique):
            return
        new = frozenset(clique)
        for node in clique:
            self._holding[node] = [*(old for old in self._holding[node] if not old <= new), new]
        largest = max(components, key=lambda component: len(self._members[component]))
        for component in components - {largest}:
            for node in self._members.pop(component):
                self._component[node] = largest
                self._members[largest].append(node)

    def add_random(self, allowed: set[Edge], max_size: int, rng: random.Random) -> bool:
        """Add one clique of `allowed` edges; return False if none can join two components."""
        if len(self._members) == 1:
            return False
        nodes = rng.sample(range(len(self._component)), len(self._component))
        # Starting from a random component, not a random node, reaches the small ones sooner.
        components = rng.sample(list(self._members.values()), len(self._members))
        bridges = (
            (first, second)
            for members in components
            for first in rng.sample(members, len(members))
            for second in nodes
            if self._component[first] != self._component[second] and (first, second) in allowed
        )
        clique: Scope | None = next(bridges, None)
        if clique is None:
            return False
        size = rng.randint(2, max_size)
        for node in rng.sample(nodes, len(nodes)):
            if len(clique) == size:
                break
            larger = (*clique, node)
            if allowed.issuperset(combinations(larger, 2)) and self._meets_properly(larger):
                clique = larger
        self.add(clique)
        return True

    def _meets_properly(self, clique: Scope) -> bool:
        parts: dict[int, list[int]] = {}
        for node in clique:
            parts.setdefault(self._component[node], []).append(node)
        return all(
            len(part) == 1 or any(old.issuperset(part) for old in self._holding[part[0]])
            for part in parts.values()
        )


@dataclass(frozen=True, kw_only=True)
class HypertreeSearch(Search):
    """What annealing and genetic search share: the cost of a graph, and how one is rebuilt."""

    penalty: float = 0.0
    max_clique: int = 3
    variant: str = "min"
    share: float = 0.25
    seed: int = 0

    def _thinned(self, cliques: Cliques, rng: random.Random) -> list[Scope]:
        """Drop a few cliques, and shuffle the others."""
        dropped = rng.randint(1, math.ceil(self.share * len(cliques)))
        return rng.sample(cliques, len(cliques) - dropped)

    def _cost(self, problem: Problem) -> Callable[[Cliques], float]:
        source, cases = problem.source, problem.source.cases
        sizes = source.named_sizes()
        # Consecutive graphs share most of their cliques.
        table = lru_cache(4 * problem.count)(source.table)

        @lru_cache(max(2 * problem.count, MAX_CELLS // len(cases)))
        def smallest(clique: Scope) -> np.ndarray:
            return cases.smallest_cells(clique, source.table(clique))

        @lru_cache(1000)
        def cost(cliques: Cliques) -> float:
            if self.variant == "min":
                fit = cases.weights @ reduce(np.minimum, map(smallest, cliques))
            else:
                tables = [(clique, table(clique)) for clique in cliques]
                fit = quality.quality(cases, tables, sizes, self.variant)
            return round(float(fit) + self.penalty * sum(map(source.cells, cliques)), DECIMALS)

        return cost

    def _builder(self, problem: Problem, rng: random.Random) -> Callable[[list[Scope]], Cliques]:
        pairs = [*problem.required, *problem.free_pairs()]
        allowed = {*pairs, *((second, first) for first, second in pairs)}
        required = self._required_cliques(problem)

        def rebuild(kept: list[Scope]) -> Cliques:
            tree = Hypertree(problem.count, kept)
            # One clique comes before the required ones, so that it may swallow some of them.
            tree.add_random(allowed, self.max_clique, rng)
            for clique in required:
                tree.add(clique)
            if not all(tree.links(*edge) for edge in problem.required):
                tree = Hypertree(problem.count, required + kept)
            while tree.add_random(allowed, self.max_clique, rng):
                pass
            return tree.cliques()

        return rebuild

    def _required_cliques(self, problem: Problem) -> list[Scope]:
        """Cover the required edges with cliques, in an order that the rules accept."""
        cliques = triangulate(problem.required, problem.source.sizes)
        for clique in cliques:
            if len(clique) > self.max_clique or problem.forbidden & {*edges_within([clique])}:
                raise InputError(
                    f"The required edges put {problem.named(clique)} into one clique, which "
                    "max_clique or a forbidden edge rules out. Relax one of the three."
                )
        ordered = [cliques[0], *(cliques[new] for new, _ in join(cliques))]
        return [clique for clique in ordered if len(clique) > 1]

    def _check_options(self, problem: Problem) -> None:
        check_among("variant of Q", self.variant, quality.VARIANTS)
        check_at_least("penalty", self.penalty, 0)
        check_at_least("max_clique", self.max_clique, 2)
        if not 0 < self.share <= 1:
            raise InputError(f"share must lie in (0, 1], but is {self.share!r}.")
        by_size = sorted(range(problem.count), key=problem.source.sizes.__getitem__, reverse=True)
        largest = problem.source.named_sizes(tuple(by_size[: self.max_clique]))
        check_cells(largest, "Lower max_clique, or merge some of their values.")
