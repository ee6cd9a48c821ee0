import numpy as np
import pytest
from numpy.testing import assert_allclose

from geoposs.datasets.town import DRIVERS, simulate_town
from geoposs.errors import GeopossWarning, InputError
from geoposs.metrics import measure
from geoposs.streets import attach
from geoposs.valuation.dependencies import dependencies

pytestmark = pytest.mark.filterwarnings("ignore:No column goes with the price")
UNRELATED = ["fabric_length", "landscape_major_road_distance"]


def linked_to_price(network):
    return set(network.to_networkx().predecessors("price"))


@pytest.mark.parametrize("seed", [20, 21, 22])
def test_price_is_linked_to_the_planted_drivers_and_to_nothing_else(seed):
    town = simulate_town(seed=seed)
    streets = attach(
        measure(town.streets, **town.layers, metrics=[*DRIVERS, *UNRELATED]), town.sales
    )
    # There is room for a fourth parent, so only the test against chance keeps it out.
    assert linked_to_price(dependencies(streets, [*UNRELATED, *DRIVERS], max_parents=4)) == {
        *DRIVERS
    }
    network = streets.poss.dependencies()
    assert set(network.attributes) == {*DRIVERS, "price"}
    assert linked_to_price(network) == set(DRIVERS)
    assert network.query("price", dict.fromkeys(DRIVERS, "low")).idxmax() == "high"
    assert network.query("price", dict.fromkeys(DRIVERS, "high")).idxmax() == "low"


def test_alpha_cuts_add_up_to_each_streets_distribution(attached):
    network = dependencies(attached, ["landscape_green_distance"], bins=2, margin=0)
    assert network.edges == [("landscape_green_distance", "price")]
    pi = attached.filter(regex="^pi_").to_numpy()
    halves = pi.reshape(-1, 2, 10).max(axis=2)
    distance = attached["landscape_green_distance"]
    near = (distance.rank() - 0.5 < len(distance) / 2).to_numpy()
    answer = network.query("price", {"landscape_green_distance": "low"})
    assert answer.index.tolist() == ["low", "high"]
    assert_allclose(answer, halves[near].sum(axis=0) / len(attached))


def test_row_order_and_labels_change_nothing(attached):
    columns = ["fabric_height", "highway"]
    shuffled = attached.sample(frac=1, random_state=0).set_axis(["same"] * len(attached))
    first, second = dependencies(attached, columns), dependencies(shuffled, columns)
    assert first.domains["highway"] == ("primary", "residential")
    assert first.edges == second.edges
    assert_allclose(first.joint().values, second.joint().values)


def test_tied_and_missing_numbers(attached):
    mostly_zero = np.where(np.arange(len(attached)) % 10, 0.0, 3.0)
    mostly_zero[:20] = np.nan
    network = dependencies(attached.assign(shops=mostly_zero), "shops")
    assert network.domains["shops"] == ("low", "high")


def test_noise_stays_apart_unless_the_margin_is_lifted(attached):
    streets = attached.assign(noise=np.random.default_rng(0).random(len(attached)))
    with pytest.warns(GeopossWarning, match="No column goes with the price"):
        assert dependencies(streets, ["noise"]).edges == []
    assert dependencies(streets, ["noise"], margin=0).edges == [("noise", "price")]


def test_too_many_combinations_are_called_sparse(attached):
    with pytest.warns(GeopossWarning, match="too sparse.*fewer columns or fewer bins"):
        dependencies(attached, [*DRIVERS, "fabric_length"], bins=5)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda s: s, {"columns": ["fabric_hieght"]}, "Did you mean 'fabric_height'"),
        (lambda s: s, {"columns": ["price"]}, "enters by itself"),
        (lambda s: s, {"bins": 9}, "bins must be"),
        (lambda s: s.assign(flat=1), {"columns": ["flat"]}, "'flat' is empty or constant"),
        (lambda s: s.assign(code=s.index.astype(str)), {"columns": ["code"]}, "limit is 50"),
        (lambda s: s.drop(columns="pi_07"), {}, "attach"),
        (lambda s: s.assign(**dict.fromkeys(s.filter(regex="^pi_"), 1.0)), {}, "No street has"),
        (lambda s: s.filter(regex="^pi_|geometry"), {}, "no metrics"),
    ],
)
def test_bad_requests_are_explained(attached, change, options, message):
    with pytest.raises(InputError, match=message):
        dependencies(change(attached), **options)
