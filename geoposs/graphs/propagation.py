"""Exact inference by passing messages along a join tree.

A clique's axes are its attributes in ascending order, so a message needs no transposing.
"""

import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from geoposs.graphs.algebra import Algebra, aligned
from geoposs.graphs.attributes import Scope
from geoposs.graphs.limits import check_tables
from geoposs.graphs.structure import join, triangulate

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
        batched = [table[..., None] for table in tables]
        for attribute, degrees in enumerate(evidence):
            home = self._holding[attribute][0]
            shape = self.shape_in(home, (attribute,))
            batched[home] = algebra.combine(batched[home], degrees.reshape(*shape, -1))
        for sender, receiver, dropped, shape in self.inward(0):
            message = algebra.project.reduce(batched[sender], dropped).reshape(*shape, -1)
            batched[receiver] = algebra.combine(batched[receiver], message)
        return algebra.project.reduce(batched[0].reshape(self.cells[0], -1))


class Route(NamedTuple):
    """All that a query for one target needs, apart from the evidence."""

    root: int
    steps: list[tuple[Link, np.ndarray]]  # each with its separator's marginal
    entries: dict[int, tuple[int, Shape]]  # per attribute: its clique nearest the root, its shape
    dropped: tuple[int, ...]
    order: list[int]


class Propagator:
    """A join tree whose cliques hold their marginals, after one inward and one outward pass.

    A branch without evidence has nothing to add to those marginals, so a query only passes
    messages on the paths from the evidence to the target.
    """

    def __init__(self, tree: JoinTree, factors: Tables, algebra: Algebra) -> None:
        self.tree = tree
        self.algebra = algebra
        self.marginals = tree.load(factors, algebra)
        self._routes: dict[Scope, Route] = {}
        inward = tree.inward(0)
        sent = [self._absorb(link, np.ones(1)) for link in inward]
        for link, message in zip(inward[::-1], sent[::-1], strict=True):
            back = tree.link(link.receiver, link.sender)
            self._absorb(back, message.reshape(back.shape))
        self._separators: dict[Link, np.ndarray] = {}

    def covers(self, scope: Scope) -> bool:
        return scope in self._routes or self.tree.home(scope) is not None

    def posterior(self, scope: Scope, evidence: Mapping[int, np.ndarray]) -> np.ndarray:
        """Combine the joint with the evidence and project it onto a scope within one clique."""
        route = self._routes.get(scope) or self._route(scope)
        combine, project = self.algebra.combine, self.algebra.project.reduce
        conditional, marginals = self.algebra.conditional, self.marginals
        changed = {route.root: marginals[route.root]}
        for attribute, degrees in evidence.items():
            clique, shape = route.entries[attribute]
            changed[clique] = combine(
                changed.get(clique, marginals[clique]), degrees.reshape(shape)
            )
        for (sender, receiver, dropped, shape), known in route.steps:
            if sender in changed:
                news = conditional(project(changed.pop(sender), dropped).reshape(shape), known)
                changed[receiver] = combine(changed.get(receiver, marginals[receiver]), news)
        return project(changed[route.root], route.dropped).transpose(route.order)

    def _message(self, link: Link) -> np.ndarray:
        table = self.algebra.project.reduce(self.marginals[link.sender], link.dropped)
        return table.reshape(link.shape)

    def _absorb(self, link: Link, known: np.ndarray) -> np.ndarray:
        """Tell the receiver what the sender holds beyond `known`; return the whole message."""
        message, table = self._message(link), self.marginals[link.receiver]
        self.algebra.combine(table, self.algebra.conditional(message, known), out=table)
        return message

    def _route(self, scope: Scope) -> Route:
        root = self.tree.home(scope)
        assert root is not None, "callers check `covers`"
        links = self.tree.inward(root)
        for link in links:
            if link not in self._separators:
                self._separators[link] = self._message(link)
        entries = {
            attribute: (clique, self.tree.shape_in(clique, (attribute,)))
            for clique in [*(link.sender for link in links), root]
            for attribute in self.tree.cliques[clique]
        }
        self._routes[scope] = Route(
            root,
            [(link, self._separators[link]) for link in links],
            entries,
            tuple(axis for axis, i in enumerate(self.tree.cliques[root]) if i not in scope),
            [sorted(scope).index(attribute) for attribute in scope],
        )
        return self._routes[scope]
