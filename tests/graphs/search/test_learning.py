import itertools
import random
from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from geoposs.errors import GeopossWarning, InputError, LimitError
from geoposs.graphs import (
    Annealing,
    Exhaustive,
    Factor,
    Genetic,
    GreedyParents,
    IndependenceTests,
    Network,
    SpanningTree,
    evaluate,
    learn,
    rank_graphs,
)
from geoposs.graphs.search.exhaustive import all_graphs
from geoposs.graphs.search.hypertree import Hypertree
from geoposs.graphs.search.learning import problem_of
from geoposs.graphs.search.measures import MEASURES

CHAIN = [("colour", "shape"), ("shape", "size")]
pytestmark = pytest.mark.filterwarnings("ignore:The table is too sparse")


def linked(network):
    return {"".join(sorted(edge)) for edge in network.edges}


@pytest.fixture
def chain_sample():
    """Simulated cases in which each of five attributes mostly copies the one before."""
    rng = np.random.default_rng(0)
    values = rng.integers(0, 3, (4000, 5))
    for column in range(1, 5):
        copies = rng.random(4000) < 0.6
        values[copies, column] = values[copies, column - 1]
    return pd.DataFrame(values, columns=list("ABCDE")).mask(rng.random(values.shape) < 0.03)


@pytest.mark.parametrize("measure", MEASURES)
def test_every_measure_spans_the_objects_by_their_chain(relation, counts, possibilities, measure):
    joints = {joint.kind: joint for joint in (relation, counts, possibilities)}
    assert learn(joints[MEASURES[measure].kind], measure=measure).edges == CHAIN


@pytest.mark.parametrize("search", ["exhaustive", "independence"])
@pytest.mark.parametrize("name", ["relation", "counts", "possibilities"])
def test_exact_searches_find_the_chain(request, name, search):
    assert learn(request.getfixturevalue(name), search=search).edges == CHAIN


def test_a_spanning_tree_can_miss_the_exact_tree(relation):
    values = np.zeros((4, 3, 3))
    values[[0, 1, 3], 0], values[3, 2] = [1, 0, 1], 1
    joint = Factor(values, relation.domains, kind="relational")
    gains = [evaluate(joint, *pair) for pair in [*CHAIN, ("colour", "size")]]
    assert gains == pytest.approx([0.584963, 0.263034, 0.36257], abs=1e-6)
    tree = learn(joint)
    assert tree.edges == [("colour", "shape"), ("colour", "size")]
    assert not tree.decomposes(joint)
    assert learn(joint, search="exhaustive").edges == CHAIN


@pytest.mark.parametrize(
    ("search", "measure"),
    [
        ("tree", "info_gain"),
        ("greedy", "k2_gain"),
        (GreedyParents(max_parents=1), "chi2"),
        (IndependenceTests(threshold=0.02), "info_gain"),
    ],
)
def test_a_planted_chain_is_recovered(chain_sample, search, measure):
    assert linked(learn(chain_sample, search=search, measure=measure)) == {"AB", "BC", "CD", "DE"}


@pytest.mark.parametrize("measure", ["S_gain", "d_chi2", "gini"])
def test_the_tree_weighs_as_much_as_networkxs(random_table, measure):
    table, _, _ = random_table(1, [3, 2, 3, 4, 2, 3], rows=25)
    graph = nx.complete_graph(table.attributes)
    for a, b, edge in graph.edges(data=True):
        edge["weight"] = sum(evaluate(table, *pair, measure=measure) for pair in [(a, b), (b, a)])
    tree = graph.edge_subgraph(learn(table, measure=measure).edges)
    assert tree.size("weight") == pytest.approx(nx.maximum_spanning_tree(graph).size("weight"))


def test_a_threshold_leaves_an_unrelated_attribute_apart(chain_sample):
    chain_sample["F"] = np.random.default_rng(1).integers(0, 3, len(chain_sample))
    network = learn(chain_sample, search=SpanningTree(threshold=0.02), measure="info_gain")
    assert linked(network) == {"AB", "BC", "CD", "DE"}


@pytest.mark.parametrize("measure", ["S_gr", "d_mi", "relative_occupancy", "bdeu_gain"])
@pytest.mark.parametrize("seed", range(4))
def test_greedy_search_equals_its_definition(random_table, measure, seed):
    table, _, _ = random_table(seed, [3, 2, 3, 4, 2])
    order, expected = list("DAEBC"), set()

    def score(child, parents):
        return round(MEASURES[measure].sign * evaluate(table, child, parents, measure=measure), 10)

    for position, child in enumerate(order):
        parents = []
        while len(parents) < 3:
            options = [parents] + [[*parents, p] for p in order[:position] if p not in parents]
            best = max(options, key=lambda option: score(child, option))
            if best == parents:
                break
            parents = best
        expected |= {(parent, child) for parent in parents}
    network = learn(table, search=GreedyParents(order=order, max_parents=3), measure=measure)
    assert set(network.edges) == expected


def count_graphs(count, directed):
    problem = problem_of(pd.DataFrame([range(count)]), None)
    return sum(1 for _ in all_graphs(problem, directed=directed))


def test_the_numbers_of_graphs_are_the_published_ones():
    assert [count_graphs(n, False) for n in range(1, 7)] == [1, 2, 8, 64, 1024, 32768]
    assert [count_graphs(n, True) for n in range(1, 6)] == [1, 3, 25, 543, 29281]
    with pytest.raises(LimitError, match="five if directed"):  # it would be 3,781,503
        learn(pd.DataFrame([range(6)]), search=Exhaustive(directed=True))


def test_rankings_agree_with_each_networks_own_score(random_table):
    table, _, _ = random_table(3, [2, 3, 2])
    ranking = rank_graphs(table, search=Exhaustive(directed=True, criterion="avg", penalty=0.01))
    assert len(ranking) == 25
    assert ranking["score"].is_monotonic_increasing
    for edges, parameters, score in ranking.itertuples(index=False):
        network = Network.from_graph(table, nx.DiGraph(edges))
        assert network.parameters == parameters
        assert network.quality(table) + 0.01 * parameters == pytest.approx(score)


def test_independence_tests_admit_when_they_lose_the_distribution():
    copies = pd.DataFrame([[0, 0, 0], [1, 1, 1]], columns=list("ABC"))
    with pytest.warns(GeopossWarning, match="does not decompose"):
        learn(copies, search="independence")


@pytest.mark.parametrize("seed", range(30))
def test_random_hypertrees_are_connected_and_triangulated(seed):
    tree, rng = Hypertree(9), random.Random(seed)
    while tree.add_random(set(itertools.permutations(range(9), 2)), 4, rng):
        pass
    graph = nx.Graph(e for clique in tree.cliques() for e in itertools.combinations(clique, 2))
    assert len(graph) == 9
    assert nx.is_connected(graph)
    assert nx.is_chordal(graph)
    assert {tuple(sorted(clique)) for clique in nx.find_cliques(graph)} == set(tree.cliques())
    assert max(map(len, tree.cliques())) <= 4


@pytest.mark.parametrize(("variant", "penalty"), [("min", 0), ("avg", 0), ("max", 0.02)])
@pytest.mark.parametrize("search", [Annealing(steps=300), Genetic(population=8, generations=10)])
def test_random_searches_reach_the_best_hypertree(random_table, search, variant, penalty):
    table, _, _ = random_table(5, [3, 3, 2, 3], rows=20)
    ranking = rank_graphs(table, search=Exhaustive(criterion=variant, penalty=penalty))
    graphs = ranking["edges"].map(nx.Graph)
    eligible = [
        len(g) == 4 and nx.is_connected(g) and nx.is_chordal(g) and g.size() < 6 for g in graphs
    ]
    network = learn(table, search=replace(search, variant=variant, penalty=penalty))
    score = network.quality(table, variant=variant) + penalty * network.parameters
    assert score == pytest.approx(ranking["score"][eligible].min())


@pytest.mark.parametrize("search", [Annealing(steps=200, seed=4), Genetic(generations=10, seed=4)])
def test_random_searches_are_seeded_and_a_penalty_shrinks_their_graph(chain_sample, search):
    free, again = (learn(chain_sample, search=search) for _ in range(2))
    assert free.edges == again.edges
    assert learn(chain_sample, search=replace(search, penalty=5)).parameters < free.parameters


def test_breeding_beats_as_many_random_graphs(vote):
    bred, drawn = Genetic(population=10, generations=29), Genetic(population=300, generations=0)
    first, second = (learn(vote, search=s).quality(vote, variant="min") for s in (bred, drawn))
    assert first < second


@pytest.mark.parametrize(
    "search",
    [
        "tree",
        "greedy",
        "exhaustive",
        Exhaustive(directed=True),
        IndependenceTests(threshold=1.0),
        IndependenceTests(threshold=0.0),
        Annealing(steps=100),
        Genetic(generations=5),
    ],
)
def test_every_search_obeys_required_and_forbidden_edges(chain_sample, search):
    required, forbidden = [("E", "A"), ("A", "C")], [("B", "A"), ("C", "D")]
    network = learn(chain_sample, search=search, required=required, forbidden=forbidden)
    assert linked(network) >= {"AE", "AC"}
    assert not linked(network) & {"AB", "CD"}
    assert not network.directed or set(network.edges) >= set(required)


@pytest.mark.parametrize(
    "search",
    ["tree", "greedy", "exhaustive", "independence", Annealing(steps=5), Genetic(generations=2)],
)
@pytest.mark.filterwarnings("ignore:The graph does not decompose")
def test_one_attribute_or_no_allowed_edge_is_no_obstacle(search):
    frame = pd.DataFrame({"a": list("xxy"), "b": list("xyy")})
    assert learn(frame[["a"]], search=search).query("a").tolist() == [2 / 3, 1 / 3]
    assert learn(frame, search=search, forbidden=[("a", "b")]).edges == []


TRIANGLE = [("A", "B"), ("B", "C"), ("C", "A")]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"search": "trees"}, "Did you mean 'tree'"),
        ({"required": [("A", "Z")]}, "Unknown attribute: 'Z'"),
        ({"required": ("A", "B")}, "list of pairs"),
        ({"required": [("A", "B")], "forbidden": [("B", "A")]}, "both required and forbidden"),
        ({"required": TRIANGLE}, "closes a cycle"),
        ({"required": TRIANGLE, "search": "greedy"}, "cycle through"),
        ({"required": TRIANGLE, "search": Exhaustive(directed=True)}, "form a cycle"),
        ({"required": TRIANGLE, "search": Annealing(max_clique=2)}, "into one clique"),
        ({"search": GreedyParents(order=list("ABC"))}, "lacks 'D', 'E'"),
        ({"search": GreedyParents(order=list("ABCDE")), "required": [("B", "A")]}, "against"),
        ({"search": "annealing", "measure": "chi2"}, "possibilistic networks"),
        ({"search": Annealing(penalty=-1)}, "penalty must be"),
        ({"search": Genetic(population=1)}, "population must be"),
        ({"prior_size": 2}, "'bdeu_gain' only"),
    ],
)
def test_impossible_requests_are_explained(chain_sample, options, message):
    with pytest.raises(InputError, match=message):
        learn(chain_sample.head(50), **options)


def test_a_table_of_unique_rows_is_called_sparse():
    frame = pd.DataFrame(np.random.default_rng(0).integers(0, 4, (200, 12)))
    with pytest.warns(GeopossWarning, match="too sparse.*more than 1 of its 200 cases"):
        learn(frame)
