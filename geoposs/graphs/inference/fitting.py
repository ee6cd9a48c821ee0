"""Filling a given graph with the tables that the data call for."""

from collections.abc import Callable

import numpy as np

from geoposs.errors import warn
from geoposs.graphs.data.algebra import SUM_PRODUCT
from geoposs.graphs.data.attributes import Scope
from geoposs.graphs.data.projections import Projections
from geoposs.graphs.inference.join_tree import JoinTree, Tables
from geoposs.graphs.inference.propagation import Propagator
from geoposs.graphs.inference.structure import Structure
from geoposs.graphs.limits import check_tables

MAX_SWEEPS = 200
TOLERANCE = 1e-11  # on a fitted probability


def fit(
    source: Projections, structure: Structure, project: Callable[[Scope], np.ndarray] | None = None
) -> Tables:
    """Return one table for each scope. `project` may stand in for `source.table`, as a cache."""
    check_tables(
        [source.named_sizes(scope) for scope in structure.scopes],
        "Ask for a sparser graph (a tree, fewer parents, a higher threshold), "
        "or use fewer attributes or values.",
    )
    marginals = [(scope, (project or source.table)(scope)) for scope in structure.scopes]
    if source.kind != "probabilistic":
        return marginals
    if structure.directed:
        return [(scope, _given_parents(table)) for scope, table in marginals]
    tree = JoinTree(structure.scopes, source.named_sizes())
    if set(tree.cliques) == set(structure.scopes):
        return _given_separators(tree, dict(marginals))
    return _proportional_fit(tree, marginals)


def _given_parents(family: np.ndarray) -> np.ndarray:
    """Parent values that never occur together say nothing, so all child values are then equal."""
    family = np.where(family.any(axis=0), family, 1.0)
    return family / family.sum(axis=0)


def _given_separators(tree: JoinTree, marginals: dict[Scope, np.ndarray]) -> Tables:
    for link in tree.inward(0):
        clique = tree.cliques[link.sender]
        separator = marginals[clique].sum(axis=link.dropped, keepdims=True)
        marginals[clique] = SUM_PRODUCT.conditional(marginals[clique], separator)
    return list(marginals.items())


def _proportional_fit(tree: JoinTree, marginals: Tables) -> Tables:
    """A graph with a chordless cycle has no closed form: rescale each factor in turn."""
    factors = [(scope, np.ones_like(table)) for scope, table in marginals]
    for _ in range(MAX_SWEEPS):
        gap = 0.0
        for (scope, wanted), (_, table) in zip(marginals, factors, strict=True):
            current = Propagator(tree, factors, SUM_PRODUCT).posterior(scope, {})
            current = current.reshape(table.shape)
            gap = max(gap, np.abs(current - wanted).max())
            table *= SUM_PRODUCT.conditional(wanted, current)
        if gap < TOLERANCE:
            break
    if gap > 1e-3:
        warn(f"The fitted probabilities still differ from the data's by up to {gap:.1g}.")
    return factors
