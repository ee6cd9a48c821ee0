"""Random graphs with hypertree structure, which need no triangulation."""

import random
from collections.abc import Iterable
from itertools import combinations

from geoposs.graphs.data.attributes import Scope
from geoposs.graphs.inference.structure import Edge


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

    def cliques(self) -> tuple[Scope, ...]:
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
