"""Exact answers to queries, by passing messages towards the clique that holds the target.

Cliques are mostly tiny, so NumPy's overhead would outweigh the arithmetic many times over; a
query therefore runs in one compiled call, on flat tables.
"""

from collections.abc import Mapping

import numpy as np

from geoposs.compiling import allocating_kernel, step
from geoposs.graphs.data.algebra import SUM_PRODUCT, Algebra
from geoposs.graphs.data.attributes import Scope
from geoposs.graphs.inference.join_tree import JoinTree, Link, Tables


class Propagator:
    """A join tree whose cliques hold their marginals, after one inward and one outward pass.

    A branch without evidence has nothing to add to those marginals, so a query only passes
    messages on the paths from the evidence to the target.
    """

    def __init__(self, tree: JoinTree, factors: Tables, algebra: Algebra) -> None:
        self._tree = tree
        self._multiplies = algebra is SUM_PRODUCT
        self._routes: dict[Scope, tuple[np.ndarray, ...]] = {}
        self._shapes = np.ones((len(tree.cliques), max(map(len, tree.cliques))), np.int64)
        marginals = _calibrated(tree, tree.load(factors, algebra), algebra)
        for shape, table in zip(self._shapes, marginals, strict=True):
            shape[: table.ndim] = table.shape
        self._marginals = np.concatenate([table.ravel() for table in marginals])
        self._starts = np.cumsum([0, *tree.cells])

    def covers(self, scope: Scope) -> bool:
        return scope in self._routes or self._tree.home(scope) is not None

    def posterior(self, scope: Scope, evidence: Mapping[int, np.ndarray]) -> np.ndarray:
        """Combine the joint with the evidence, and project it, flat, onto a covered scope."""
        if scope not in self._routes:
            self._routes[scope] = self._route(scope)
        return _posterior(
            (self._marginals, self._starts, self._shapes),
            self._routes[scope],
            np.array(list(evidence), np.int64),
            np.concatenate([np.empty(0), *evidence.values()]),
            self._multiplies,
        )

    def _route(self, scope: Scope) -> tuple[np.ndarray, ...]:
        """Return the views of each attribute, of both ends of each link, and of the target."""
        root, cliques = self._tree.home(scope), self._tree.cliques
        assert root is not None, "callers check `covers`"
        inward = self._tree.inward(root)
        senders = [link.sender for link in inward]
        nearest = {attribute: i for i in [*senders, root] for attribute in cliques[i]}
        entries = [self._view(nearest[attribute], (attribute,)) for attribute in sorted(nearest)]
        links = np.zeros((len(inward), 2, len(entries[0])), np.int64)
        for views, (sender, receiver, *_) in zip(links, inward, strict=True):
            separator = tuple(i for i in cliques[sender] if i in cliques[receiver])
            views[:] = self._view(sender, separator), self._view(receiver, separator)
        return np.array(entries), links, np.array(self._view(root, scope))

    def _view(self, clique: int, scope: Scope) -> list[int]:
        """Relate a clique to a smaller table: the clique, the table's cells, and its steps."""
        steps, cells = [0] * self._shapes.shape[1], 1
        for attribute in reversed(scope):
            steps[self._tree.cliques[clique].index(attribute)] = cells
            cells *= self._tree.sizes[attribute]
        return [clique, cells, *steps]


def _calibrated(tree: JoinTree, tables: list[np.ndarray], algebra: Algebra) -> list[np.ndarray]:
    """Turn each clique's table into its marginal."""

    def send(link: Link, known: np.ndarray) -> np.ndarray:
        message = algebra.project.reduce(tables[link.sender], link.dropped).reshape(link.shape)
        news = algebra.conditional(message, known)
        tables[link.receiver] = algebra.combine(tables[link.receiver], news)
        return message

    sent = [(link, send(link, np.ones(1))) for link in tree.inward(0)]
    for link, message in reversed(sent):
        back = tree.link(link.receiver, link.sender)
        send(back, message.reshape(back.shape))
    return tables


@allocating_kernel
def _posterior(
    cliques: tuple, route: tuple, observed: np.ndarray, degrees: np.ndarray, multiplies: bool
) -> np.ndarray:
    marginals, starts, shapes = cliques
    entries, links, target = route
    changed, tables = np.zeros(len(shapes), np.bool_), np.empty(len(marginals))

    def table_of(clique: int) -> np.ndarray:
        if not changed[clique]:
            changed[clique] = True
            for cell in range(starts[clique], starts[clique + 1]):
                tables[cell] = marginals[cell]
        return tables[starts[clique] : starts[clique + 1]]

    for attribute in observed:
        view = entries[attribute]
        _combine(table_of(view[0]), _positions(shapes, view), degrees, multiplies)
        degrees = degrees[view[1] :]
    for link in range(len(links)):
        out, into = links[link, 0], links[link, 1]
        sender = out[0]
        if not changed[sender]:
            continue
        positions = _positions(shapes, out)
        message = _project(table_of(sender), positions, out[1], multiplies)
        if multiplies:
            prior = marginals[starts[sender] : starts[sender + 1]]
            for cell, known in enumerate(_project(prior, positions, out[1], multiplies)):
                message[cell] = message[cell] / known if known > 0 else 0.0
        _combine(table_of(into[0]), _positions(shapes, into), message, multiplies)
    return _project(table_of(target[0]), _positions(shapes, target), target[1], multiplies)


@step
def _positions(shapes: np.ndarray, view: np.ndarray) -> np.ndarray:
    """For each cell of a clique, the cell of the smaller table that it falls into."""
    shape, steps = shapes[view[0]], view[2:]
    positions, filled = np.zeros(shape.prod(), np.int64), 1
    for axis in range(len(shape) - 1, -1, -1):
        for cell in range(filled, filled * shape[axis]):
            positions[cell] = positions[cell - filled] + steps[axis]
        filled *= shape[axis]
    return positions


@step
def _combine(table: np.ndarray, positions: np.ndarray, small: np.ndarray, multiplies: bool) -> None:
    for cell in range(len(table)):
        other = small[positions[cell]]
        table[cell] = table[cell] * other if multiplies else min(table[cell], other)


@step
def _project(table: np.ndarray, positions: np.ndarray, cells: int, adds: bool) -> np.ndarray:
    small = np.zeros(cells)
    for cell in range(len(table)):
        other = small[positions[cell]]
        small[positions[cell]] = other + table[cell] if adds else max(other, table[cell])
    return small
