import itertools

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from geoposs.errors import GeopossWarning, InputError
from geoposs.graphs import Factor, Network

CHAIN = nx.Graph([("colour", "shape"), ("shape", "size")])
GREEN = {"colour": "green"}


@pytest.mark.parametrize("graph", [CHAIN, nx.DiGraph(list(CHAIN.edges))])
@pytest.mark.parametrize(
    ("name", "shape", "size"),
    [
        ("relation", [1, 1, 0], [0, 1, 1]),
        ("counts", [0.571429, 0.364286, 0.064286], [0.110714, 0.532143, 0.357143]),
        ("possibilities", [0.07, 0.06, 0.01], [0.04, 0.07, 0.07]),
    ],
)
def test_seeing_a_green_object(request, graph, name, shape, size):
    joint = request.getfixturevalue(name)
    network = Network.from_graph(joint, graph)
    assert network.decomposes(joint)
    assert network.divergence(joint) == pytest.approx(0, abs=1e-12)
    assert_allclose(network.query("shape", GREEN), shape, atol=1e-6)
    assert_allclose(network.query("size", GREEN), size, atol=1e-6)


def test_observed_and_joint_targets(possibilities):
    network = Network.from_graph(possibilities, CHAIN)
    assert network.query("colour", GREEN).to_dict() == {"c1": 0, "c2": 0, "c3": 0, "green": 0.07}
    both = network.query(["shape", "size"], GREEN)
    assert_allclose(100 * both, [2, 7, 7, 4, 6, 2, 1, 1, 1])
    assert both["square", "small"] == 0.04


def test_unlikely_evidence_caps_a_separate_component():
    network = Network([Factor([0.9, 0.2], {"A": "xy"}), Factor([0.9, 0.6], {"B": "xy"})])
    assert network.edges == []
    assert_allclose(network.query("A", {"A": "y"}), [0, 0.2])
    assert_allclose(network.query("B", {"A": "y"}), [0.2, 0.2])


def test_a_probabilistic_cycle_keeps_the_marginals_of_its_edges():
    values = np.random.default_rng(0).dirichlet(np.ones(16)).reshape(2, 2, 2, 2)
    joint = Factor(values, dict.fromkeys("abcd", "xy"), kind="probabilistic")
    network = Network.from_graph(joint, nx.cycle_graph("abcd"))
    for edge in network.edges:
        assert_allclose(network.query(list(edge)), joint.project(list(edge)).to_series())
    assert network.joint().independent("a", "c", given=["b", "d"])
    assert network.divergence(joint) > 0


def test_parity_decomposes_on_no_pairs():
    parity = Factor(
        np.indices((2, 2, 2)).sum(0) % 2 == 0, dict.fromkeys("ABC", "01"), kind="relational"
    )
    pairs = Network(parity.project(list(pair)) for pair in itertools.combinations("ABC", 2))
    assert (parity.values.sum(), pairs.joint().values.sum()) == (4, 8)
    assert not pairs.decomposes(parity)


def test_impossible_evidence_is_reported(relation):
    network = Network.from_graph(relation, CHAIN)
    with pytest.warns(GeopossWarning, match="'colour', 'shape' to be impossible"):
        assert not network.query("size", {"colour": "green", "shape": "circle"}).any()


def test_a_row_of_a_table_serves_as_evidence(possibilities):
    network = Network.from_graph(possibilities, CHAIN)
    row = pd.Series({"colour": "{c3, green}", "shape": "?", "size": None})
    assert network.query("size", row).equals(network.query("size", {"colour": ["c3", "green"]}))


def test_changing_an_answer_leaves_the_network_alone(possibilities):
    network = Network.from_graph(possibilities, nx.Graph())
    answer = network.query("size")
    answer[:], answer.index.name = 0, "changed"
    assert_allclose(network.query("size"), [0.09, 0.08, 0.07])
    assert network.query("size").index.name == "size"


@pytest.mark.parametrize(
    ("target", "evidence", "message"),
    [
        ("weight", {}, "Unknown attribute: 'weight'"),
        ("size", {"color": "green"}, "'color'. Did you mean 'colour'"),
        ("size", {"colour": "blue"}, "value of 'colour': 'blue'.*'c1', 'c2', 'c3', 'green'"),
        ("size", {"colour": {"green", "blue"}}, "value of 'colour': 'blue'"),
        ("size", {"colour": {"green": 2}}, "from 0 to 1"),
        ("size", "green", "must map attributes to values"),
        ([], {}, "at least one attribute"),
        (["size", "size"], {}, "repeated"),
    ],
)
def test_bad_questions_are_explained(possibilities, target, evidence, message):
    with pytest.raises(InputError, match=message):
        Network.from_graph(possibilities, CHAIN).query(target, evidence)


def test_drawing_shows_every_name_and_edge(tmp_path):
    names = ["cost in $^$", "a_rather_long_name", "alone"]
    network = Network.from_graph(
        pd.DataFrame([list("xyz")], columns=names), nx.DiGraph([names[:2]])
    )
    ax = network.draw(highlight="alone")
    ax.figure.savefig(tmp_path / "network.png")
    assert [text.get_text().replace("\n", "") for text in ax.texts if text.zorder] == names
    assert len(ax.patches) == 1
    assert list(network.to_networkx().edges) == network.edges == [tuple(names[:2])]
