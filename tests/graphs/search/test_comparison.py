import numpy as np
import pandas as pd
import pytest

from geoposs.graphs import Annealing, Genetic, ImpreciseTable, Network, compare_searches, learn
from geoposs.graphs.search.comparison import _split
from geoposs.graphs.search.measures import MEASURES

pytestmark = pytest.mark.filterwarnings("ignore:The table is too sparse")


def test_each_row_is_what_learning_gives(random_table):
    table, _, weights = random_table(1, [3, 2, 3, 2], rows=30)
    searches = ["tree", "greedy", "independence", "exhaustive"]
    searches += [Annealing(steps=20), Genetic(generations=2)]
    found = compare_searches(table, searches=searches, test_share=0)
    assert len(found) == 1 + 3 * len(MEASURES) + 3
    assert found["search"].tolist()[-2:] == ["annealing steps=20", "genetic generations=2"]
    for row in found[found["search"].isin(["tree", "greedy"])].itertuples():
        graph = learn(table, search=row.search, measure=row.measure).to_networkx()
        network = Network.from_graph(table, graph)
        assert (row.edges, row.parameters) == (len(network.edges), network.parameters)
        assert row.train == pytest.approx(network.quality(table) / weights.sum())


def test_held_out_cases_are_judged_by_the_network_of_the_others():
    table = ImpreciseTable(pd.DataFrame(np.random.default_rng(0).integers(0, 6, (60, 3))))
    train, test = _split(table, 0.3, 5)
    assert train.total_weight + test.weights.sum() == 60
    degrees = learn(train).joint().values[tuple(test.values)]
    row = compare_searches(table, searches="tree", measures="S_gain", seed=5).iloc[1]
    assert row["test"] == pytest.approx(np.average(degrees, weights=test.weights))
    assert 0 < row["missed"] == pytest.approx(np.average(degrees == 0, weights=test.weights))


def test_a_search_past_its_limit_leaves_a_note():
    found = compare_searches(pd.DataFrame(np.eye(8)), searches=["exhaustive"])
    assert found["edges"].isna().tolist() == [False, True]
    assert "at most six attributes" in found["note"][1]
