"""Shared examples and brute-force truths.

The geometrical objects, in all three forms, are those of Christian Borgelt's slides "Possibilistic
Graphical Models and How to Learn Them from Data". Expected figures were recomputed from his tables.
"""

import itertools

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from geoposs.graphs import Factor, ImpreciseTable

OBJECTS = {
    "colour": ["c1", "c2", "c3", "green"],
    "shape": ["triangle", "square", "circle"],
    "size": ["small", "medium", "large"],
}


def objects(text, kind, scale=1):
    """Read a line per colour, holding three sizes for each shape in turn."""
    return Factor(np.array(text.split(), float).reshape(4, 3, 3) / scale, OBJECTS, kind=kind)


@pytest.fixture
def relation():
    return objects(
        """0 0 0   0 0 0   1 1 0
           0 1 1   0 0 0   1 1 0
           0 0 0   0 1 0   0 0 0
           0 1 1   0 1 0   0 0 0""",
        "relational",
    )


@pytest.fixture
def counts():
    return objects(
        """2 18 20    2  8  2   56 84 28
           9 81 90    1  4  1   48 72 24
           1  9 10   20 80 20   10 15  5
           8 72 80   17 68 17    6  9  3""",
        "probabilistic",
    )


@pytest.fixture
def possibilities():
    return objects(
        """2 4 4   3 3 2   8 6 3
           2 8 7   1 1 1   9 6 3
           1 1 1   4 7 2   2 2 2
           2 7 7   4 6 2   1 1 1""",
        "possibilistic",
        scale=100,
    )


@pytest.fixture
def graphs_on():
    """The eight graphs on three nodes: none, each single edge, each path, and the triangle."""

    def graphs(a, b, c):
        ab, bc, ac = (a, b), (b, c), (a, c)
        edge_sets = [[], [ab], [bc], [ac], [ab, bc], [ab, ac], [ac, bc], [ab, bc, ac]]
        return [nx.Graph(edges) for edges in edge_sets]

    return graphs


@pytest.fixture
def random_table():
    """A seeded table of set-valued cells, with each case's box of states listed in full."""

    def make(seed, sizes=None, rows=12):
        rng = np.random.default_rng(seed)
        sizes = sizes or rng.integers(1, 5, size=rng.integers(3, 6)).tolist()
        names = list("ABCDEFGH"[: len(sizes)])

        def cell(size):
            width = 1 if rng.random() < 0.5 else rng.integers(1, size + 1)
            return rng.choice(size, width, replace=False).tolist()

        cases = [[cell(size) for size in sizes] for _ in range(rows)]
        weights = rng.integers(1, 4, rows)
        boxes = np.zeros((rows, *sizes), bool)
        for box, case in zip(boxes, cases, strict=True):
            box[np.ix_(*case)] = True
        domains = dict(zip(names, map(range, sizes), strict=True))
        table = ImpreciseTable(pd.DataFrame(cases, columns=names), weights=weights, domains=domains)
        return table, boxes, weights

    return make


@pytest.fixture
def random_graph():
    def make(names, seed, *, directed=False):
        rng = np.random.default_rng(seed)
        graph = nx.empty_graph(names, nx.DiGraph if directed else nx.Graph)
        order = [names[i] for i in rng.permutation(len(names))]
        graph.add_edges_from(e for e in itertools.combinations(order, 2) if rng.random() < 0.5)
        return graph

    return make


@pytest.fixture(scope="session")
def vote(real_data):
    return ImpreciseTable.from_csv(real_data / "uci" / "vote.csv")
