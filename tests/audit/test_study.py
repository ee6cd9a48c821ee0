import numpy as np
import pandas as pd
import pytest

from geoposs import GeopossWarning, InputError, ratio_study, sale_ratios
from geoposs.audit.chasing import bunched

pytestmark = pytest.mark.filterwarnings("error")


def fair_roll(count, seed=0, rise=0.0):
    """Values that are right on the first day of 2020, and two years of sales after it."""
    rng = np.random.default_rng(seed)
    truth, days = rng.lognormal(12, 0.4, count), rng.integers(0, 730, count)
    value, price = truth * rng.lognormal(0, 0.12, (2, count))
    return pd.DataFrame(
        {
            "assessed": value,
            "price": price * np.exp(rise * np.minimum(days / 365, 1)),
            "date": pd.Timestamp("2020-01-01") + pd.to_timedelta(days, "D"),
            "ward": rng.choice(["north", "south"], count),
        }
    )


def test_three_sales_by_hand():
    row = ratio_study([120, 200, 360], [100, 200, 400]).loc["all"]
    assert row[["median_ratio", "cod", "prd"]].tolist() == pytest.approx([1, 10, 3.1 / 3 * 70 / 68])
    assert set(row.filter(like="_verdict")) == {"too few sales"}


def test_values_copied_from_prices_are_suspected():
    price = fair_roll(100)["price"]
    row = ratio_study(0.97 * price, price, trim=True).loc["all"]
    assert (row["cod_verdict"], row["prb_verdict"], row["sales"]) == (
        "suspiciously low",
        "meets",
        100,
    )


def test_a_fair_roll_is_level_across_value_groups_though_not_across_prices():
    sales = fair_roll(5_000)
    by_value = ratio_study("assessed", "price", "value", sales=sales)
    by_price = ratio_study("assessed", "price", pd.qcut(sales["price"], 10), sales=sales)
    assert by_value["sales"].tolist() == [500] * 10
    assert np.ptp(by_value["median_ratio"]) < 0.04 < 0.08 < np.ptp(by_price["median_ratio"])
    assert by_value[["prd", "prb", "vei"]].isna().all(axis=None)


def test_prices_are_brought_to_the_date_and_the_level_allows_for_that():
    def study(seed, **more):
        return ratio_study("assessed", "price", sales=fair_roll(400, seed, 0.3), **more).iloc[0]

    assert study(0)["median_ratio_verdict"] == "fails"
    assert study(0, date="2021-06-30")["median_ratio"] == pytest.approx(np.exp(-0.3), abs=0.03)
    rows = pd.DataFrame([study(seed, date="2020-01-01") for seed in range(100)])
    assert rows["median_ratio"].mean() == pytest.approx(1, abs=0.01)
    assert 0.84 <= rows.eval("median_ratio_low <= 1 <= median_ratio_high").mean() <= 0.97


def test_each_sales_ratio_accounts_for_the_study():
    sales = fair_roll(300).rename(index="sale {}".format)
    first = sales.index[sales["date"].dt.year == 2020]
    sales.loc[first[:4], "assessed"] = [0, np.nan, 9e9, 9e9]
    sales.loc[first[4], "ward"] = None
    before, given = sales.copy(), ("assessed", "price", "ward")
    told = rf"3 of {len(first)} sales in the window .*2: no value; 1: in no group"
    with pytest.warns(GeopossWarning, match=told):
        study = ratio_study(*given, sales=sales, end=2020, trim="both", margins=True)
        each = sale_ratios(*given, sales=sales, end=2020)
    pd.testing.assert_frame_equal(sales, before)
    assert each.index.equals(sales.index)
    assert (each["status"] == "outside the window").equals(sales["date"].dt.year > 2020)
    assert each.loc[first[2:4], "outlier"].all()
    kept = each.query("status == 'used' and not outlier").groupby("group")["ratio"]
    trimmed = study.xs(True, level="trimmed").drop("all")
    assert trimmed["median_ratio"].tolist() == kept.median().tolist()
    assert trimmed["sales"].tolist() == kept.size().tolist()
    assert study.loc[("all", True), "cod"] < 15 < 1_000 < study.loc[("all", False), "cod"]


def test_rolls_are_compared_on_the_sales_that_all_value_and_matched_by_label():
    sales = fair_roll(200)
    half = (sales["assessed"] / 2).iloc[:9:-1]
    with pytest.warns(GeopossWarning, match="10: no value"):
        study = ratio_study(
            {"whole": sales["assessed"], "half": half},
            sales["price"],
            limits={"median_ratio": (0.45, 0.55)},
        ).loc["all"]
    assert study["sales"].tolist() == [190, 190]
    assert study.loc["half", "cod"] == pytest.approx(study.loc["whole", "cod"])
    assert study["median_ratio_verdict"].to_dict() == {"whole": "fails", "half": "meets"}


def test_polygons_group_in_any_coordinate_system(town, halves):
    areas, sales = halves(index=["West", "East"]), town.sales
    with pytest.warns(GeopossWarning, match="in no group"):
        study = ratio_study("price", "price", areas.iloc[:1].to_crs(4326), sales=sales)
    assert study["sales"].to_dict() == {"West": sales.within(areas.geometry["West"]).sum()}


def test_trimming_stops_at_a_tenth_and_a_partly_chased_roll_does_not_meet():
    rng = np.random.default_rng(0)
    price = rng.lognormal(12, 0.4, 1_000)
    ratio = np.where(rng.random(1_000) < 0.4, *rng.lognormal(0, [[0.01], [0.28]], (2, 1_000)))
    study = ratio_study(ratio * price, price, trim="both").loc["all"]
    assert study["sales"].tolist() == [1_000, 900] and study["capped"].all()
    assert study["chasing_verdict"].tolist() == ["chased"] * 2
    assert study.loc[True, "cod"] < 15 and "meets" not in study["cod_verdict"].tolist()
    each = sale_ratios(ratio * price, price)
    assert each["outlier"].sum() == 100 and each["outlier"][each["ratio"].idxmax()]
    assert not ratio_study("assessed", "price", sales=fair_roll(1_000))["capped"].any()


@pytest.mark.parametrize("count", [60, 2_000])
def test_honest_rolls_are_not_accused_whatever_their_tails(count):
    rng = np.random.default_rng(0)
    for draw in (rng.normal, rng.laplace, lambda size: rng.standard_t(3, size)):
        assert sum(bunched(0.08 * draw(size=count))[1] > 2 for _ in range(200)) <= 4


def test_chasing_shows_in_later_sales_and_beside_unsold_homes():
    sales = fair_roll(1_500)
    is_known = sales["date"] < "2021"
    sales["chased"] = sales["assessed"].mask(is_known, np.sqrt(sales["assessed"] * sales["price"]))
    study = ratio_study(["assessed", "chased"], "price", sales=sales, date="2021-01-01").loc["all"]
    assert study["later_over_earlier"].tolist() == pytest.approx([1, 2], rel=0.1)
    assert study["chasing_verdict"].tolist() == ["no sign", "chased"]

    sales["before"] = sales["assessed"] * np.random.default_rng(1).lognormal(-0.1, 0.03, 1_500)
    homes = sales.assign(price=sales["price"].where(is_known))
    study = ratio_study(["assessed", "chased"], "price", sales=homes, earlier="before").loc["all"]
    assert study["sold_over_unsold"].tolist() == pytest.approx([1, 3], rel=0.12)
    assert study["chasing_verdict"].tolist() == ["no sign", "chased"]


def test_a_roll_is_not_cleared_by_a_test_that_could_not_run():
    sales = fair_roll(1_500)
    sales["chased"] = np.sqrt(sales["assessed"] * sales["price"])
    for how in ({}, {"end": 2020, "date": "2021-01-01"}):
        study = ratio_study("chased", "price", sales=sales, **how)
        assert study.loc["all", "chasing_verdict"] == "partly tested"


def test_sales_that_are_left_out_are_counted_within_the_window():
    sales = fair_roll(100).assign(date=pd.to_datetime(["2020-06-01", "2021-06-01"] * 50))
    sales.loc[:9, "assessed"] = 0
    with pytest.warns(GeopossWarning, match="5 of 50 sales in the window"):
        ratio_study("assessed", "price", sales=sales, start=2021)


def test_horizontal_equity_finds_the_noise_that_was_planted_in_the_values():
    rng = np.random.default_rng(0)

    def study(noise, count):
        area, quality, luck, arbitrary = rng.lognormal(
            0, [[0.4], [0.1], [0.1], [noise]], (4, count)
        )
        homes = pd.DataFrame({"size": area, "price": area * quality * luck})
        return ratio_study(area * quality * arbitrary, "price", sales=homes, like="size").iloc[0]

    fair, unfair = study(0, 6_000), study(0.12, 6_000)
    assert fair["horizontal"] < 3 and unfair["horizontal"] == pytest.approx(12, abs=0.8)
    assert (fair["horizontal_verdict"], unfair["horizontal_verdict"]) == ("meets", "fails")
    rows = pd.DataFrame([study(0.08, 300) for _ in range(100)])
    assert 0.82 <= rows.eval("horizontal_low <= 8 <= horizontal_high").mean() <= 0.97


def test_a_valuation_is_audited_as_if_its_sales_were_unseen(valuation):
    sales = valuation.used_sales.query("1900 < built < 2015")
    roll = valuation.homes(sales, own_sales=False)["value"]
    study = ratio_study(valuation, "price", sales=sales)
    pd.testing.assert_frame_equal(study, ratio_study(roll, "price", sales=sales[::-1]))
    assert study.loc["all", "chasing_verdict"] == "partly tested"
    with pytest.warns(GeopossWarning, match="lean on the homes' own sales"):
        leaning = ratio_study(valuation.homes(sales)["value"], sales["price"]).loc["all"]
    assert leaning["chasing_verdict"] == "chased" and leaning["cod"] < study.loc["all", "cod"]


def test_values_are_read_as_prices_are():
    sales = pd.DataFrame({"price": [1e5, 2e5, 3e5, 4e5, 5e5]})
    sales["VALUE (k€)"] = ["90", "exempt", "330", "1,200.5", "450"]
    sales["price_low"], sales["price_high"] = [None] * 4 + [4e5], [None] * 4 + [6e5]
    with pytest.warns(GeopossWarning, match="2 of 5 sales"):
        each = sale_ratios("value", "price", sales=sales)
    assert each["ratio"].dropna().tolist() == pytest.approx([0.9, 1.1, 3.00125])
    assert each["status"][[1, 4]].tolist() == ["no value", "the price is only a range"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"values": "asessed"}, "names the column 'asessed'.* They have assessed"),
        ({"values": "ward"}, "'ward' must hold numbers, but row 0 holds"),
        ({"values": [1, 2]}, "50 sales, but `values` has 2"),
        ({"values": pd.Series({"a": 1})}, "does not match"),
        ({"start": 2030}, "50: outside the window"),
        ({"date": "2010-01-01"}, "more than a year outside"),
        ({"date": "2020-01-01", "end": "2020-03-01"}, "needs 30 sales"),
        ({"limits": {"cod": 20}}, "the least and the most"),
        ({"trim": 1.5}, "trim is True"),
        ({"values": [1], "prices": [1], "sales": None, "end": 2020}, "need `sales` with a 'date'"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(InputError, match=message):
        ratio_study(**{"values": "assessed", "prices": "price", "sales": fair_roll(50)} | options)
