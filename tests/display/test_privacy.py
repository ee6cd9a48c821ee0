"""Trials of what a public report or GeoPackage gives away, on simulated and real sales.

Each trial is also run on the private form, where it must succeed.
"""

import json
import re

import geopandas as gpd
import numpy as np
import pandas as pd
import pyogrio
import pytest
from scipy.spatial import distance_matrix
from scipy.stats import gmean

import geoposs
from geoposs.datasets.town import DRIVERS
from geoposs.storage.handover import warranted

pytestmark = pytest.mark.filterwarnings("ignore::geoposs.GeopossWarning")
MONEY = ["value_money", "lower_money", "upper_money"]


@pytest.fixture(scope="module")
def small():
    town = geoposs.simulate_town(size=300, sales=1100)
    return town.streets.poss.measure(**town.layers, metrics=list(DRIVERS)), town.sales


@pytest.fixture(scope="module")
def first(small):
    streets, sales = small
    return streets.poss.value(sales[:900], traits=["built"])


@pytest.fixture
def release(tmp_path, unpack):
    """Each segment's log value in a report and in a GeoPackage: public, or else private."""

    def values_in(valuation, is_public):
        if not is_public:
            return {"private": np.log(valuation.streets["value_money"].to_numpy())}
        valuation.to_report(tmp_path / "r.html", homes=[])
        page = unpack((tmp_path / "r.html").read_text(encoding="utf-8"))
        valuation.to_gpkg(tmp_path / "p.gpkg", sales=False)
        count = len(valuation.streets)
        found = {
            "report": page["homes"][page["reference"]]["value"][:count],
            # Rounding alone would be undone by averaging over all the homes that a page offers.
            "report, every home": gmean([home["value"][:count] for home in page["homes"]]),
            "GeoPackage": gpd.read_file(tmp_path / "p.gpkg", layer="streets")["value_money"],
        }
        return {name: np.log(np.asarray(values, float)) for name, values in found.items()}

    return values_in


def test_two_releases_cut_the_error_of_guessing_a_new_price_by_under_a_third(small, first, release):
    """The reader knows each new sale but for its price, and gets each clue's best multiple."""
    streets, sales = small
    metres = distance_matrix(first.layout.centres, first.layout.centres)
    before, clues, surprises = release(first, True) | release(first, False), [], []
    for start, count in [(900, 1), (901, 1), (902, 15), (917, 15), (932, 15), (947, 15), (962, 15)]:
        new = sales[start : start + count]
        later = first.update(new).at(first.date)
        after, expected = release(later, True) | release(later, False), first.homes(new)
        row = streets.index.get_indexer(expected["segment"])
        width = np.log(first.streets["upper_money"] / first.streets["lower_money"]).to_numpy()
        gain = (width[row] / np.log(expected["upper"] / expected["lower"]).to_numpy()) ** 2
        found = {}
        for name in before:
            change = pd.Series(after[name] - before[name]).fillna(0).to_numpy()
            around = [
                (metres[row] <= reach) @ change / (metres[row] <= reach).sum(axis=1)
                for reach in (100, 300)
            ]
            found |= {(name, at): each / gain for at, each in enumerate([change[row], *around])}
        clues.append(pd.DataFrame(found))
        surprises.append(np.log(new["price"] / expected["value"]))
    clues, surprise = pd.concat(clues), np.concatenate(surprises)

    def cut(name):
        left = surprise - clues[name] @ np.linalg.lstsq(clues[name], surprise)[0]
        return 1 - np.sqrt(np.mean(left**2) / np.mean(surprise**2))

    cuts = {name: cut(name) for name in before}
    assert cuts.pop("private") > 1 / 3 > max(cuts.values()), cuts


def test_a_public_home_does_not_follow_its_own_sale(small, tmp_path):
    streets, sales = small
    rng = np.random.default_rng(0)
    homes = sales[:400].assign(true_value=sales["true_value"][:400] * rng.lognormal(0, 0.15, 400))
    sold = pd.concat([homes, homes.assign(date=homes["date"] - pd.Timedelta(days=40))])
    sold = sold.assign(price=(sold["true_value"] * rng.lognormal(0, 0.04, 800)).to_numpy().round())
    sold = sold.assign(assessed_value=sold["price"] * rng.lognormal(0, 0.1, 800)).reset_index(
        drop=True
    )
    valuation = streets.poss.value(sold, traits=["built", "assessed_value"])
    recent = sold[:400].query("date > '2023-07'")
    beside = recent.set_geometry(recent.translate(4)).drop(columns="assessed_value")

    def layer(homes, **options):
        valuation.to_gpkg(path := tmp_path / f"{len(options)}.gpkg", homes=homes, **options)
        return gpd.read_file(path, layer="homes")

    def within_5_per_cent(valued):
        return np.mean(np.abs(np.log(valued["value"].to_numpy() / recent["price"])) < 0.05)

    public, next_door = layer(recent, sales=False), layer(beside, sales=False)
    assert within_5_per_cent(layer(recent)) > 0.7
    assert within_5_per_cent(public) < min(0.45, within_5_per_cent(next_door) + 0.07)
    assert (public["valued_on"] == valuation.date).all()
    assert not {"price", "date", "area", "assessed_value"} & set(public)
    with pytest.raises(geoposs.InputError, match="own sales"):
        layer(valuation.homes(recent), sales=False)


def test_real_homes_in_two_releases_do_not_give_their_new_prices_away(real_data, tmp_path):
    """Washington's homes have so many traits that a model can learn each one by heart."""
    folder = real_data / "washington"
    sales = geoposs.read_sales(
        folder / "sales.parquet", area="GBA", area_unit="sqft", where="QUALIFIED=Q"
    )
    sales = sales[sales["date"] >= "2016"]
    streets = gpd.read_parquet(folder / "streets.parquet").poss.segments()
    streets, traits = (
        streets.poss.measure(metrics="fabric_length"),
        ["GRADE", "BATHRM", "AYB", "LANDAREA"],
    )
    new = sales[sales["date"] >= "2021"].sample(200, random_state=0)
    before = streets.poss.value(sales.drop(new.index), traits=traits)
    after = streets.poss.value(sales, traits=traits, date=before.date)

    def public(valuation):
        valuation.to_gpkg(tmp_path / "public.gpkg", homes=new, sales=False)
        return gpd.read_file(tmp_path / "public.gpkg", layer="homes")

    def cut(homes_of):
        first, second = (np.log(homes_of(each)["value"].to_numpy()) for each in (before, after))
        surprise = pd.Series(np.log(new["price"].to_numpy()) - first)
        return 1 - np.sqrt(1 - surprise.corr(pd.Series(second - first)) ** 2)

    assert cut(lambda valuation: valuation.homes(new)) > 1 / 3 > cut(public)


def test_no_withheld_count_follows_by_subtraction(first, tmp_path, unpack):
    """Counts that are all rounded down stay the same when a withheld one changes by one."""
    own, street = first.streets["own_sales"], first.streets["name"]
    first.to_gpkg(tmp_path / "p.gpkg", sales=False, areas="name")
    in_file = [
        gpd.read_file(tmp_path / "p.gpkg", layer=layer)[name].fillna(0).to_numpy()
        for layer, name in (("streets", "own_sales"), ("areas", "sales"))
    ]
    counts = unpack(first.explore(homes=[]).render())["counts"].clip(0)
    in_page = counts[: len(own)], counts[len(own) : -1]
    exact = own.where(own >= 5, 0).to_numpy(), own.groupby(street).sum().to_numpy()

    def pinned(segments, totals, slack):
        """The streets whose withheld segments' counts add up to only one possible number."""
        parts = pd.DataFrame({"low": segments, "high": np.where(segments, segments + slack, 0)})
        parts = parts.assign(withheld=segments == 0).groupby(street.to_numpy()).sum()
        least = (totals - parts["high"]).clip(lower=0)
        most = np.minimum(totals + slack - parts["low"], 4 * parts["withheld"])
        return int(((least == most) & (parts["withheld"] > 0)).sum())

    assert pinned(*exact, slack=0) > 10
    for segments, totals in (in_file, in_page):
        assert segments.tolist() == (own // 5 * 5).tolist()
        assert totals.tolist() == (exact[1] // 5 * 5).tolist()
        assert pinned(segments, totals, slack=4) == 0


def test_a_file_to_hand_over_holds_no_sale_no_market_and_no_exact_figure(first, small, tmp_path):
    path = tmp_path / "public.gpkg"
    first.to_gpkg(path, sales=False, homes=small[1].head(), areas=first.summarise())
    layers = set(pyogrio.list_layers(path)[:, 0])
    assert not {"sales", "shap", "geoposs_binary"} & layers
    public = geoposs.read_gpkg(path)
    assert not isinstance(public, geoposs.Valuation) and public.model is None
    assert list(public.streets.filter(regex=r"^(pi_|own_\d|median|n_sales|residual|held)")) == []

    given = [*small[0], "distance"]
    for layer in ("streets", "streets_drivers", "areas", "homes", "drivers"):
        table = gpd.read_file(path, layer=layer).drop(columns=given, errors="ignore")
        for name, cells in table.select_dtypes(float).items():
            assert cells.dropna().map(lambda cell: float(f"{cell:.3g}") == cell).all(), (
                layer,
                name,
            )
    assert re.findall(r"\d\.\d{7}", json.dumps([public.summary, public.parameters])) == []
    reasons = gpd.read_file(path, layer="streets_drivers")[list(first.reasons())]
    assert reasons.drop(columns="value").sum(axis=1).tolist() == reasons["value"].tolist()
    assert reasons["value"].tolist() == public.streets["value_money"].tolist()


def test_public_values_stay_close_and_their_ranges_still_hold(valuation, tmp_path):
    valuation.to_gpkg(tmp_path / "public.gpkg", sales=False)
    public, exact = geoposs.read_gpkg(tmp_path / "public.gpkg").streets, valuation.streets
    half_width = np.log(exact["upper_money"] / exact["lower_money"]) / 2
    moved = np.log(public["value_money"] / exact["value_money"]) / half_width
    assert 0.05 < moved.std() < 0.35
    held = [
        each.eval("lower_money <= true_value <= upper_money").mean() for each in (public, exact)
    ]
    assert held[0] == pytest.approx(held[1], abs=0.04)


def test_publishing_again_gives_the_same_figures(first, tmp_path):
    first.to_gpkg(tmp_path / "value.gpkg")
    for name, valuation in (("a", first), ("b", geoposs.read_gpkg(tmp_path / "value.gpkg"))):
        valuation.to_gpkg(tmp_path / f"{name}.gpkg", sales=False)
    one, other = (geoposs.read_gpkg(tmp_path / f"{name}.gpkg").streets[MONEY] for name in "ab")
    assert one.equals(other)


def test_values_that_are_little_else_than_single_prices_are_refused(small, tmp_path):
    streets, rng = small[0], np.random.default_rng(0)
    sold = streets.iloc[rng.choice(len(streets), 100, replace=False)]
    sales = sold.interpolate(0.5, normalized=True).to_frame("geometry")
    sales = sales.assign(price=rng.lognormal(12, 0.3, 100)).iloc[np.arange(100).repeat(3)]
    sales = sales.set_geometry(
        gpd.points_from_xy(
            *(sales.get_coordinates().to_numpy().T + rng.normal(0, 6, (2, 300))), crs=streets.crs
        )
    )
    sales["price"] *= rng.lognormal(0, 0.01, 300)
    valuation = streets.poss.value(sales.reset_index(drop=True))
    for write in (
        lambda: valuation.to_report(tmp_path / "r.html"),
        lambda: valuation.to_gpkg(tmp_path / "p.gpkg", sales=False),
    ):
        with pytest.raises(geoposs.InputError, match="cannot be made public"):
            write()
    assert list(tmp_path.iterdir()) == []
    valuation.to_report(tmp_path / "r.html", sales=True)


def test_a_figure_is_rounded_to_half_its_error():
    found = warranted(
        [312_345, 312_345, 312_345, 0.12345, -7.26, np.nan], [45_000, 11_000, 1, 0.05, 1, 1]
    )
    np.testing.assert_array_equal(found, [320_000, 310_000, 312_000, 0.12, -7.5, np.nan])
