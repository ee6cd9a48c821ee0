"""A network compiled for exact inference: its cliques, and the links that messages travel.

A clique's axes are its attributes in ascending order, so a message needs no transposing.
"""

import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from geoposs.graphs.data.algebra import Algebra, aligned
from geoposs.graphs.data.attributes import Scope
from geoposs.graphs.inference.structure import join, triangulate
from geoposs.graphs.limits import check_tables

Tables = Sequence[tuple[Scope, np.ndarray]]
Shape = tuple[int, ...]


class Link(NamedTuple):
    """One direction of one edge of the join tree."""

    sender: int
    receiver: int
    dropped: tuple[int, ...]  # the sender's axes that are not in the separator
    shape: Shape  # of the separator, among the receiver's axes


class JoinTree:
    """The cliques of a triangulation, linked so that those with one attribute form a subtree."""

    def __init__(self, scopes: Iterable[Scope], sizes: Mapping[Hashable, int]) -> None:
        names, self.sizes = list(sizes), list(sizes.values())
        self.cliques = triangulate(scopes, self.sizes)
        check_tables(
            [{names[i]: self.sizes[i] for i in clique} for clique in self.cliques],
            "Exact inference needs these attributes in one clique. Learn a sparser network "
            "(a tree, fewer parents, smaller cliques) or merge some of their values.",
        )
        self.cells = [math.prod(self.sizes[i] for i in clique) for clique in self.cliques]
        self.edges = join(self.cliques)
        self._links_into: list[list[Link]] = [[] for _ in self.cliques]
        for first, second in self.edges:
            self._links_into[first].append(self.link(second, first))
            self._links_into[second].append(self.link(first, second))
        self._holding: list[list[int]] = [[] for _ in self.sizes]
        for clique in np.argsort(self.cells, kind="stable").tolist():
            for attribute in self.cliques[clique]:
                self._holding[attribute].append(clique)

    def link(self, sender: int, receiver: int) -> Link:
        source, target = self.cliques[sender], self.cliques[receiver]
        dropped = tuple(axis for axis, attribute in enumerate(source) if attribute not in target)
        return Link(sender, receiver, dropped, self.shape_in(receiver, source))

    def shape_in(self, clique: int, scope: Scope) -> Shape:
        return tuple(self.sizes[i] if i in scope else 1 for i in self.cliques[clique])

    def home(self, scope: Scope) -> int | None:
        """Return the smallest clique that covers `scope`, if there is one."""
        covering = (i for i in self._holding[scope[0]] if set(scope) <= set(self.cliques[i]))
        return next(covering, None)

    def inward(self, root: int) -> list[Link]:
        """List the links that lead to `root`, each after all that lead to its sender."""
        links = list(self._links_into[root])
        for link in links:
            links += [far for far in self._links_into[link.sender] if far.sender != link.receiver]
        return links[::-1]

    def load(self, factors: Tables, algebra: Algebra) -> list[np.ndarray]:
        """Put each factor into one clique that covers it."""
        tables = [np.ones(self.shape_in(i, clique)) for i, clique in enumerate(self.cliques)]
        for scope, table in factors:
            home = self.home(scope)
            assert home is not None, "the tree was built from these scopes"
            tables[home] = algebra.combine(tables[home], aligned(table, scope, self.cliques[home]))
        return tables

    def totals(
        self, tables: Sequence[np.ndarray], evidence: Sequence[np.ndarray], algebra: Algebra
    ) -> np.ndarray:
        """Project the joint to one number for each of a batch of cases.

        `evidence` holds, for each attribute, degrees shaped (values, cases).
        """
        # A clique's evidence is combined first, while it is still smaller than the clique.
        seen = [np.ones(1) for _ in tables]
        for attribute, degrees in enumerate(evidence):
            home = self._holding[attribute][0]
            shape = self.shape_in(home, (attribute,))
            seen[home] = algebra.combine(seen[home], degrees.reshape(*shape, -1))
        batched = [algebra.combine(t[..., None], s) for t, s in zip(tables, seen, strict=True)]
        for sender, receiver, dropped, shape in self.inward(0):
            message = algebra.project.reduce(batched[sender], dropped).reshape(*shape, -1)
            batched[receiver] = algebra.combine(batched[receiver], message)
        return algebra.project.reduce(batched[0].reshape(self.cells[0], -1))
