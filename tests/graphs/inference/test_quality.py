import networkx as nx
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from geoposs.errors import InputError
from geoposs.graphs import ImpreciseTable, Network, evaluate, learn


def qualities(network, table):
    return [network.quality(table, variant=variant) for variant in ("min", "avg", "max")]


def test_all_graphs_on_borgelts_objects(relation, possibilities, graphs_on):
    graphs = graphs_on("colour", "shape", "size")
    joins = [Network.from_graph(relation, graph).joint().values.sum() for graph in graphs]
    assert joins == [36, 18, 20, 24, 10, 13, 16, 10]
    networks = [Network.from_graph(possibilities, graph) for graph in graphs]
    assert [network.divergence(possibilities) for network in networks] == pytest.approx(
        [0.102512, 0.047955, 0.054378, 0.076376, 0, 0.028768, 0.035325, 0], abs=1e-6
    )
    assert [network.difference(possibilities) for network in networks] == pytest.approx(
        [1.35, 0.4, 0.59, 0.88, 0, 0.22, 0.41, 0]
    )


def test_quality_of_all_graphs_on_five_cases(graphs_on):
    cases = [(1, {2, 3}, 2), ("?", 3, 1), ("?", 3, "?"), (2, 2, 2), ("?", 2, "?")]
    frame = pd.DataFrame(cases, columns=list("ABC"))
    table = ImpreciseTable(frame, weights=[2, 3, 1, 3, 1], domains={"B": [1, 2, 3]})
    assert len(table.closure()) == 7
    assert_allclose(10 * table.project(list("ABC")), [0, 0, 1, 3, 4, 3, 0, 0, 1, 4, 4, 1])
    found = [qualities(Network.from_graph(table, graph), table) for graph in graphs_on(*"ABC")]
    expected = [
        (4.0, 4.0, 4.0),
        (3.7, 3.85, 4.0),
        (3.4, 3.7, 4.0),
        (3.6, 3.75, 3.8),
        (3.4, 3.575, 3.8),  # taking each factor's maximum on its own would give 4.0
        (3.6, 3.725, 3.8),
        (3.4, 3.575, 3.8),
        (3.2, 3.525, 3.8),
    ]
    assert_allclose(found, expected)


@pytest.mark.parametrize("seed", range(20))
@pytest.mark.parametrize("listed", [1, 256])
def test_quality_equals_enumeration(random_table, random_graph, monkeypatch, seed, listed):
    monkeypatch.setattr("geoposs.graphs.inference.quality.FEW_STATES", listed)
    table, boxes, weights = random_table(seed)
    network = Network.from_graph(table, random_graph(table.attributes, seed, directed=seed % 2))
    joint = network.joint().values
    assert (joint >= table.factor().values).all()
    expected = [weights @ [pick(joint[box]) for box in boxes] for pick in (np.min, np.mean, np.max)]
    assert_allclose(qualities(network, table), expected)


def numbered(table, text):
    """Read edges written as two column numbers in base 17."""
    return nx.Graph([[table.attributes[int(end, 17)] for end in edge] for edge in text.split()])


def test_quality_on_vote(vote):
    cases = [
        (nx.Graph(), 34, [15.724138, 15.966528, 16.324138]),
        (nx.complete_graph(vote.attributes), 2**17, [5.6, 6.371585, 7.701149]),
        (
            numbered(vote, "01 02 09 25 2a 2b 2c 2e 2g 36 3d 3g 4g 68 7g af"),
            64,
            [6.921839, 7.554064, 8.685057],
        ),
        (
            numbered(vote, "01 02 09 2a 2c 3c 4c 5c 5e 6b 7b 8b af bc cd cg"),
            64,
            [8.188506, 8.748149, 9.76092],
        ),
    ]
    for graph, parameters, expected in cases:
        network = Network.from_graph(vote, graph)
        assert network.parameters == parameters
        assert_allclose(qualities(network, vote), expected, atol=1e-6)


@pytest.mark.parametrize(
    ("measure", "weight"),
    [("S_gain", 0.390625), ("S_sgr1", 7.544436), ("d_mi", 0.565328), ("d_chi2", 0.603576)],
)
def test_best_trees_on_vote(vote, measure, weight):
    edges = learn(vote, measure=measure).edges
    total = sum(evaluate(vote, *edge, measure=measure) for edge in edges)
    assert (len(edges), total) == (16, pytest.approx(weight, abs=1e-6))


def test_quality_needs_matching_cases(random_table):
    table, _, _ = random_table(0, [2, 2, 2])
    with pytest.raises(InputError, match="same values in the same order"):
        learn(table).quality(random_table(0, [2, 3, 2])[0])
    with pytest.raises(InputError, match="defined for possibilistic networks"):
        learn(table, kind="probabilistic").quality(table)
