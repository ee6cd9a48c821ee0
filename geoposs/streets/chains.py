"""Stringing edges together into chains that run from junction to junction."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components


def string_together(edges: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Join edges wherever exactly two meet.

    Returns the chain of each edge, the nodes of all chains in walking order, and the chain of
    each of those nodes. Chains are numbered, and directed, by their first edge. Unlike
    `shapely.line_merge`, this remembers the edges and starts a loop at its junction.
    """
    # Step 2e walks edge e forwards and step 2e + 1 backwards, so `step ^ 1` turns round.
    tail, head = edges.ravel(), edges[:, ::-1].ravel()
    steps = np.arange(len(tail))
    is_junction = _junctions(edges)

    # Where two steps leave a node, their sum less one of them is the other.
    leaving = np.bincount(tail, weights=steps).astype(np.int64)
    last = np.where(is_junction[head], steps, leaving[head] - (steps ^ 1))
    steps_left = (last != steps).astype(np.int64)
    while (last[last] != last).any():  # each pass doubles how far ahead a step looks
        steps_left, last = steps_left + steps_left[last], last[last]

    first = np.full(len(steps), len(steps))
    np.minimum.at(first, last, steps)
    forward = steps[first[last] % 2 == 0]
    walk = forward[np.lexsort((-steps_left[forward], first[last[forward]]))]
    chain = np.unique(first[last[walk]], return_inverse=True)[1]

    chain_of_edge = np.empty(len(edges), np.int64)
    chain_of_edge[walk // 2] = chain
    starts = np.flatnonzero(np.diff(chain, prepend=-1))
    nodes = np.insert(head[walk], starts, tail[walk[starts]])
    return chain_of_edge, nodes, np.insert(chain, starts, chain[starts])


def component_labels(pairs: np.ndarray, size: int) -> np.ndarray:
    """Number the groups that `pairs` link the items 0..size-1 into."""
    links = sparse.coo_array((np.ones(len(pairs), bool), tuple(pairs.T)), shape=(size, size))
    return connected_components(links, directed=False)[1]


def _junctions(edges: np.ndarray) -> np.ndarray:
    """Mark the nodes where chains end, giving each free-standing ring one."""
    is_junction = np.bincount(edges.ravel()) != 2
    component = component_labels(edges, len(is_junction))
    first_node = np.unique(component, return_index=True)[1]
    is_junction[first_node[np.bincount(component, weights=is_junction) == 0]] = True
    return is_junction
