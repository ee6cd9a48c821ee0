import json

import pandas as pd
import pytest

from geoposs.errors import InputError, OutputError
from geoposs.graphs import Network, learn

CASES = pd.DataFrame({"rue": ["é", "b", "?"], 7: [1, 2, 2], "lift": [True, False, False]})


@pytest.mark.parametrize("kind", ["possibilistic", "probabilistic", "relational"])
@pytest.mark.parametrize("search", ["tree", "greedy"])
def test_a_saved_network_comes_back_the_same(tmp_path, kind, search):
    network = learn(CASES, search=search, kind=kind)
    network.save(tmp_path / "network.json")
    loaded = Network.load(tmp_path / "network.json")
    assert (loaded.kind, loaded.directed, loaded.edges) == (kind, network.directed, network.edges)
    assert loaded.domains == network.domains
    assert loaded.query("rue", {7: 2}).equals(network.query("rue", {7: 2}))


def test_intervals_are_saved_as_text(tmp_path):
    learn(pd.DataFrame({"x": pd.cut([1, 3], [0, 2, 4])})).save(tmp_path / "network.json")
    assert Network.load(tmp_path / "network.json").domains == {"x": ("(0, 2]", "(2, 4]")}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "version 2.*Upgrade geoposs"),
        ({"format": "other"}, "does not hold a network"),
        ({"factors": []}, "damaged"),
        ({"factors": [{"attributes": ["rue"], "values": [1]}]}, "damaged.*shape"),
        ({"factors": [{"attributes": ["rue"]}]}, "damaged.*lacks 'values'"),
        ({"directed": True}, "damaged.*exactly one factor"),
    ],
)
def test_bad_files_are_explained(tmp_path, change, message):
    path = tmp_path / "network.json"
    learn(CASES).save(path)
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(InputError, match=message):
        Network.load(path)


def test_missing_and_foreign_files_are_explained(tmp_path):
    with pytest.raises(InputError, match=r"Cannot read .*absent.json"):
        Network.load(tmp_path / "absent.json")
    (tmp_path / "cases.csv").write_text("a,b\n1,2\n")
    with pytest.raises(InputError, match="is not JSON"):
        Network.load(tmp_path / "cases.csv")
    with pytest.raises(OutputError):
        learn(CASES).save(tmp_path / "absent" / "network.json")
