"""The three graphs are from Borgelt's slides."""

import networkx as nx
import pandas as pd
import pytest

from geoposs.errors import InputError, LimitError
from geoposs.graphs import ImpreciseTable, Network


def network_on(graph, sizes=None):
    domains = {node: range((sizes or {}).get(node, 2)) for node in sorted(graph)}
    table = ImpreciseTable(pd.DataFrame(0, index=[0], columns=list(domains)), domains=domains)
    return Network.from_graph(table, graph)


def digits(text):
    return {tuple(map(int, word)) for word in text.split()}


def test_an_undirected_graph_needs_one_chord():
    edges = digits("12 13 23 24 35 36 46 56")
    network = network_on(nx.Graph(sorted(edges)))
    assert {factor.attributes for factor in network.factors} == digits("123 356 24 46")
    assert not nx.is_chordal(network.moral_graph())
    assert set(network.triangulation().edges) - edges in ({(2, 6)}, {(3, 4)})


def test_a_directed_graph_is_moralised():
    network = network_on(nx.DiGraph(sorted(digits("12 14 24 25 35 46 56 57"))))
    assert set(network.moral_graph().edges) == digits("12 14 23 24 25 35 45 46 56 57")
    assert set(network.triangulation().edges) == set(network.moral_graph().edges)
    assert set(network.join_tree()) == digits("124 235 245 456 57")


def test_the_danish_jersey_cattle_graph():
    two_parents = [(1, 3, 7), (1, 4, 8), (2, 5, 9), (2, 6, 10), (7, 8, 11), (9, 10, 12)]
    two_parents.append((11, 12, 13))
    tests = [arc for factor in range(14, 18) for arc in [(13, factor), (factor, factor + 4)]]
    graph = nx.DiGraph([(p, child) for *parents, child in two_parents for p in parents] + tests)
    sizes = dict.fromkeys(range(3, 13), 3) | {13: 6} | dict.fromkeys(range(18, 22), 8)
    network = network_on(graph, sizes)
    assert (len(network.edges), network.parameters) == (22, 308)
    assert network_on(nx.empty_graph(graph), sizes).parameters == 80
    assert len(network.moral_graph().edges) == 29
    assert set(network.join_tree()) == {*two_parents, (1, 7, 8), (2, 9, 10), *tests}


@pytest.mark.parametrize("seed", range(20))
def test_join_trees_keep_each_attribute_connected(seed):
    graph = nx.gnp_random_graph(12, 0.25, seed=seed)
    network = network_on(graph)
    chordal, tree = network.triangulation(), network.join_tree()
    assert nx.is_chordal(chordal)
    assert all(chordal.has_edge(*edge) for edge in graph.edges)
    assert set(map(frozenset, tree)) == set(map(frozenset, nx.find_cliques(chordal)))
    assert nx.is_tree(tree)
    for node in graph:
        assert nx.is_connected(tree.subgraph(clique for clique in tree if node in clique))


def test_oversized_cliques_are_refused_by_name():
    with pytest.raises(LimitError, match=r"over 0, 1, 2.*sparser graph"):
        network_on(nx.complete_graph(30))
    grid = nx.convert_node_labels_to_integers(nx.grid_2d_graph(8, 8))
    with pytest.raises(LimitError, match=r"A table over \d+, .*in one clique"):
        network_on(grid, dict.fromkeys(grid, 10)).query(0)


def test_a_directed_cycle_is_refused():
    with pytest.raises(InputError, match="cycle through 1, 2, 3"):
        network_on(nx.DiGraph([(1, 2), (2, 3), (3, 1)]))
