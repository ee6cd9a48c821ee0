import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from typer.testing import CliRunner

from geoposs.cli import app
from geoposs.datasets.town import DRIVERS, simulate_town
from geoposs.errors import GeopossWarning, InputError
from geoposs.graphs import Network
from geoposs.metrics import describe, measure
from geoposs.steps.attaching import attach
from geoposs.steps.dependencies import dependencies

pytestmark = pytest.mark.filterwarnings("ignore:No column goes with the price")
PARK = "landscape_green_distance"
UNRELATED = ["fabric_length", "landscape_major_road_distance"]


def linked_to_price(network):
    return set(network.to_networkx().predecessors("price"))


def noise_maps(streets, seed):
    rng, xy = np.random.default_rng(seed), streets.centroid.get_coordinates().to_numpy()
    return {
        f"noise_{reach}": np.cos(
            xy @ rng.normal(0, 1 / reach, (2, 50)) + rng.uniform(0, 7, 50)
        ).sum(1)
        for reach in (300, 1000, 3000)
    }


@pytest.fixture(scope="module")
def parks(attached):
    """Money grows by a tenth with each class, so the edges of its bins are known."""
    value = np.linspace(1, 20, len(attached))
    streets = attached.assign(median=value, value_money=1000 * 1.1**value)
    return dependencies(streets, [PARK, "highway"], cuts={PARK: [50, 200]}, margin=0)


@pytest.mark.filterwarnings("ignore:The table is too sparse")
@pytest.mark.parametrize("seed", [20, 21])
def test_price_is_linked_to_the_planted_drivers_and_to_nothing_else(seed):
    town = simulate_town(seed=seed)
    metrics = [*DRIVERS, *UNRELATED, "landscape_green_300"]
    streets = attach(measure(town.streets, **town.layers, metrics=metrics), town.sales, adjust=True)
    noise = noise_maps(streets, seed)
    # There is room for more parents, so only the test against chance keeps them out.
    named = dependencies(streets.assign(**noise), [*noise, *UNRELATED, *DRIVERS], max_parents=5)
    assert linked_to_price(named) == set(DRIVERS)
    assert named.stability.between(0.8, 1).all()

    network = streets.poss.dependencies()
    assert describe(network.attributes)["theme"].is_unique
    assert linked_to_price(network) == set(DRIVERS)
    assert network.query("price", dict.fromkeys(DRIVERS, "low")).idxmax() == "high"
    assert network.query("price", dict.fromkeys(DRIVERS, "high")).idxmax() == "low"


def test_location_is_taken_out_of_the_price(town, attached):
    """Prices climb steeply eastward, as does an idle metric. A rough one moves them a little."""
    rng, x = np.random.default_rng(0), attached.centroid.x
    streets = town.streets.assign(east=(x - x.mean()) / x.std(), rough=rng.normal(size=len(x)))
    at = streets.iloc[streets.sindex.nearest(town.sales.geometry, return_all=False)[1]]
    price = rng.lognormal(12 + 0.3 * at["east"] + 0.1 * at["rough"], 0.05)
    streets = attach(streets, town.sales[["geometry"]].assign(price=price))
    assert linked_to_price(dependencies(streets, ["east", "rough"])) == {"rough"}
    for name, margin, ratios in [("rough", 1.5, (1.2, 9)), ("east", 0, (9, np.inf))]:
        answer = dependencies(streets, [name], margin=margin).query("price", {name: "high"})
        assert ratios[0] < answer["high"] / answer["low"] < ratios[1]


def test_a_metric_that_few_streets_have_is_left_out_unless_it_is_named(attached):
    corner = attached.centroid.x < attached.centroid.x.quantile(0.1)
    noise = np.random.default_rng(0).random(len(attached))
    streets = attached.filter(regex=f"^pi_|^own_|geometry|{PARK}")
    streets = streets.assign(fabric_height=np.where(corner, noise, np.nan))
    assert dependencies(streets).attributes == (PARK, "price")
    with pytest.warns(GeopossWarning, match="fabric_height is known on only 10%"):
        dependencies(streets, [PARK, "fabric_height"])


def test_a_theme_enters_as_one_of_its_metrics(attached):
    network = dependencies(attached, ["greenery", "highway"])
    assert network.attributes == (PARK, "highway", "price")
    drawn = [text.get_text() for text in network.draw().texts]
    assert any(text.startswith("Greenery:") for text in drawn)
    assert f"{network.stability[PARK, 'price']:.0%}" in drawn


def test_bin_edges_sort_the_streets_as_the_bins_do(attached):
    network = dependencies(attached, [PARK], bins=4, margin=0)
    edges = network.bins.loc[PARK]
    counts = pd.cut(attached[PARK], [-1, *edges["to"]]).value_counts()
    assert_allclose(counts, len(attached) / 4, atol=1)
    assert (edges["from"].iloc[0], *set(edges["unit"])) == (attached[PARK].min(), "m")
    assert network.answer("price")["to"].tolist() == [5.5, 10.5, 15.5, 20]


def test_answers_are_in_money_where_the_streets_are(parks, attached):
    answer = parks.answer("price", {PARK: "low"})
    # An edge lies between the values of the two streets on either side of it.
    assert_allclose(
        answer["to"], 1000 * 1.1 ** np.array([7.5, 13.5, 20]), rtol=0.1 * 19 / len(attached)
    )
    assert answer["possibility"].equals(parks.query("price", {PARK: "low"}))
    both = parks.answer([PARK, "price"]).loc["middle", "low"]
    assert (both[f"{PARK} from"], both["price unit"]) == (50, "money")
    assert parks.query(PARK, {"price": 5000}).equals(parks.query(PARK, {"price": "high"}))


@pytest.mark.filterwarnings("error::geoposs.errors.GeopossWarning")
@pytest.mark.parametrize(
    ("given", "meant"),
    [
        (50, "low"),
        (50.1, "middle"),
        ((50, 200), "middle"),
        (pd.Interval(50, 200), "middle"),
        ("50..200", "middle"),
        ((None, 200), {"low", "middle"}),
        ("within 200 m", {"low", "middle"}),
        ("<=200", {"low", "middle"}),
        ("> 50m", {"middle", "high"}),
        (("low", "high"), {"low", "high"}),
        (np.nan, "?"),
    ],
)
def test_numbers_and_ranges_stand_for_bins(parks, given, meant):
    assert parks.query(PARK, {PARK: given}).equals(parks.query(PARK, {PARK: meant}))


def test_evidence_that_the_bins_cannot_honour_is_named(parks):
    with pytest.warns(GeopossWarning, match="inside a bin, so the answer is for 0 to 200 m"):
        parks.query("price", {PARK: (0, 120)})
    with pytest.warns(GeopossWarning, match="outside the data"):
        parks.query("price", {PARK: 9000})
    for given, message in [("<2 km", "unit is m"), ("1,200", "commas"), ((9, 1), "low to high")]:
        with pytest.raises(InputError, match=message):
            parks.query("price", {PARK: given})


def test_bins_and_stability_are_saved_and_reach_the_command(parks, tmp_path):
    parks.save(path := tmp_path / "network.json")
    loaded = Network.load(path)
    assert loaded.bins.equals(parks.bins)
    assert loaded.stability.equals(parks.stability)
    assert dict(loaded.to_networkx().nodes) == dict(parks.to_networkx().nodes)
    line = ["graph", "query", str(path), "price", f"{PARK}=..50"]
    assert "2,044" in CliRunner().invoke(app, line).stdout
    printed = json.loads(CliRunner().invoke(app, [*line, "--json"]).stdout)
    assert printed == parks.query("price", {PARK: "low"}).to_dict()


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


@pytest.mark.parametrize("columns", [None, ["fabric_height", "highway", PARK]])
def test_the_order_of_rows_and_columns_and_the_crs_change_nothing(attached, columns):
    doubled = pd.concat([attached, attached.head(50).assign(fabric_height=3.0)])
    shuffled = doubled.sample(frac=1, random_state=0).set_axis(["same"] * len(doubled))
    first = dependencies(doubled, columns, stability=0.3)
    second = dependencies(
        shuffled.iloc[:, ::-1].to_crs(4326), columns and columns[::-1], stability=0.3
    )
    assert first.stability.to_dict() == second.stability.to_dict() != {}
    assert_allclose(first.joint().values, second.joint().project(first.attributes).values)
    reseeded = dependencies(doubled, columns, stability=0.3, seed=1)
    assert reseeded.stability.to_dict() == pytest.approx(first.stability.to_dict(), abs=0.04)


def test_tied_and_missing_numbers(attached):
    mostly_zero = np.where(np.arange(len(attached)) % 10, 0.0, 3.0)
    mostly_zero[:20], mostly_zero[20] = np.nan, np.inf
    network = dependencies(attached.assign(shops=mostly_zero), "shops")
    assert network.domains["shops"] == ("low", "high")
    endless = dependencies(attached.assign(walk=np.where(mostly_zero, np.inf, 0)), "walk")
    assert endless.domains["walk"] == ("low", "high")


@pytest.mark.parametrize(
    "options", [{}, {"margin": 0}, {"location": "kept"}, {"margin": 0, "stability": 0}]
)
def test_no_option_draws_an_edge_that_the_data_does_not_hold(attached, options):
    rng = np.random.default_rng(0)
    noise = {f"noise_{copy}": rng.random(len(attached)) for copy in "abc"}
    network = dependencies(attached.assign(**noise), [*noise, PARK], **options)
    least = options.get("stability", 0.8)
    assert (network.stability > 0).all() and (network.stability >= least).all()
    assert {edge for edge, share in network.stability.items() if share > 0.5} == {(PARK, "price")}


def test_a_network_says_whether_it_shows_location_and_falls_back_on_the_city_as_it_is(
    town, tmp_path
):
    """Prices fall across the town, along with a metric too smooth to tell from location."""
    rng, xy = np.random.default_rng(0), town.streets.centroid.get_coordinates().to_numpy()
    streets = town.streets.assign(slope=(xy - xy.min(axis=0)) @ [0.8, 0.6])
    streets["rough"] = rng.normal(size=len(xy))
    at = streets.iloc[streets.sindex.nearest(town.sales.geometry, return_all=False)[1]]
    streets = attach(
        streets, town.sales[["geometry"]].assign(price=rng.lognormal(12 - at["slope"] / 1500, 0.1))
    )
    with pytest.warns(GeopossWarning, match="No column goes with the price.*location='kept'"):
        removed = dependencies(streets, ["slope", "rough"], location="removed")
    assert removed.edges == [] and "With location taken out" in repr(removed)
    with pytest.warns(GeopossWarning, match="shows the city as it is"):
        usual = dependencies(streets, ["slope", "rough"])
    assert (
        usual.edges
        == [("slope", "price")]
        == dependencies(streets, ["slope", "rough"], location="kept").edges
    )
    usual.save(path := tmp_path / "network.json")
    assert Network.load(path).draw().get_title("left").startswith("The city as it is")
    with pytest.warns(GeopossWarning, match="No column goes with the price"):
        assert dependencies(streets, ["rough"]).description == removed.description


def test_too_many_combinations_are_called_sparse(attached):
    with pytest.warns(GeopossWarning, match="too sparse.*fewer columns or fewer bins"):
        dependencies(attached, [*DRIVERS, "fabric_length"], bins=5, margin=0)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda s: s, {"columns": ["fabric_hieght"]}, "Did you mean 'fabric_height'"),
        (lambda s: s, {"columns": ["price"]}, "enters by itself"),
        (lambda s: s, {"columns": ["greenry"]}, "Did you mean 'greenery'"),
        (lambda s: s, {"cuts": {PARK: [9000]}}, "within its range"),
        (lambda s: s, {"cuts": {"park": [200]}}, "column to cut: 'park'"),
        (lambda s: s, {"stability": 80}, "share from 0 to 1"),
        (lambda s: s, {"location": True}, "'removed' or 'kept'"),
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
