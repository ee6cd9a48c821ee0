"""Nothing from nothing: on shuffled prices, no test or verdict fires more often than its level.

A new p-value or verdict joins with one line in `CLAIMS`.
"""

# ruff: noqa: E501

import warnings
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom

import geoposs
from geoposs.datasets.town import DRIVERS
from geoposs.market.effects.curves import JOINT

SHUFFLES = 24
#: Stands for a level: the claim gives p-values, which must hold at each of these.
P_VALUES = (0.05, 0.25)
#: A claim that is sound fails its test this rarely.
FALSE_ALARM = 0.001


def excludes_zero(answer):
    return (answer["low"] > 0) | (answer["high"] < 0)


@cache
def among_types(valuation):
    return valuation.drivers("metric", among="dwelling_type")


@cache
def impact(valuation, by=None):
    station = valuation.streets[["geometry"]].dissolve().centroid
    return valuation.impact(station, "2022-06-30", within=250, by=by, placebos=19)


def greener(valuation):
    streets = valuation.streets
    return valuation.what_if(
        streets.eval("landscape_green_distance = landscape_green_distance / 2")
    )


def unlike_its_land(valuation):
    """Whether each unseen price lies outside the range of its land, if a third were plots."""
    sales = valuation.used_sales[["price", "date", "area", "dwelling_type", "geometry"]]
    sales = sales.assign(lot=4 * sales["area"])
    sales.loc[sales.index[:300:3], "dwelling_type"] = "plot"
    land = geoposs.MarketRegressor().fit(sales[:300], sales["price"][:300]).land(sales[300:])
    return ~sales["price"][300:].between(land["lower"], land["upper"])


def is_linked_to_the_price(network):
    return any("price" in edge for edge in network.edges)


# fmt: off
#: Each name starts with the method's. A claim gives p-values, or marks the verdicts that fired.
CLAIMS = {
    "poss.moran of residuals": (P_VALUES, lambda v: v.streets.poss.moran(permutations=99).p_sim),
    "poss.moran of medians": (P_VALUES, lambda v: v.streets.poss.moran("median", permutations=99).p_sim),
    "poss.moran of each segment": (P_VALUES, lambda v: v.streets.poss.moran(local=True).p_sim),
    "poss.clusters": (0.05, lambda v: (v.streets.poss.clusters("median")["cluster_p"] <= 0.05).any()),
    "streets' clusters": (0.05, lambda v: (v.streets["cluster_p"] <= 0.05).any()),
    "summary's Moran": (P_VALUES, lambda v: v.summary["moran_p"]),
    "drivers of metrics": (P_VALUES, lambda v: v.drivers(by="metric")["p_value"]),
    "drivers supported": (0.05, lambda v: v.drivers()["supported"].any()),
    "drivers of themes": (P_VALUES, lambda v: v.drivers()["p_value"]),
    "drivers only as a theme": (0.05, lambda v: (v.drivers()["verdict"] == JOINT).any()),
    "partition": (0.05, lambda v: v.partition()["low"] > 0),
    "partition by scale": (0.05, lambda v: v.partition("scale")["low"] > 0),
    "partition's Moran": (P_VALUES, lambda v: v.partition()["moran_p"]),
    "partition by metric": (0.05, lambda v: v.partition("metric")["beyond_placebo"]),
    "partition's story": (0.05, lambda v: "form says more" in " ".join(repr(v).split())),
    "drivers within groups": (P_VALUES, lambda v: among_types(v)["p_value"]),
    "drivers between groups": (P_VALUES, lambda v: among_types(v)["p_differs"]),
    "drivers said to differ": (0.05, lambda v: among_types(v)["differs"].any()),
    "curve of a metric": (0.1, lambda v: excludes_zero(v.curve("fabric_height"))),
    "curve of a trait": (0.1, lambda v: excludes_zero(v.curve("area"))),
    "what_if": (0.1, lambda v: greener(v)["outcome"].isin(["rises", "falls"])),
    "dependencies": (0.05, lambda v: is_linked_to_the_price(v.dependencies())),
    "dependencies as they are": (0.05, lambda v: is_linked_to_the_price(v.dependencies(location="kept"))),
    "land": (0.1, unlike_its_land),
    "change": (0.1, lambda v: excludes_zero(v.change("2021-06-30"))),
    "change's pace": (0.1, lambda v: v.change("2021-06-30")["pace"] != "like the city"),
    "impact": (P_VALUES, lambda v: impact(v)["p_value"]),
    "impact's verdict": (0.1, lambda v: impact(v)["verdict"].isin(["rise", "fall"])),
    "impact's earlier trend": (0.1, lambda v: impact(v).eval("trend_low > 0 or trend_high < 0")),
    "impact by period": (P_VALUES, lambda v: impact(v, "period")["p_value"]),
    "index": (0.1, lambda v: v.index().eval("lower > 100 or upper < 100")[:-1]),
    "ratio_study's chasing": (0.01, lambda v: geoposs.ratio_study(v, "price", sales=v.used_sales, date="2023-01-01")["chasing_verdict"] == "chased"),
    "summarise's change": (0.1, lambda v: v.summarise().eval("change_low > 0 or change_high < 0")),
}
# fmt: on


@pytest.fixture(scope="module")
def shuffled():
    """Valuations of one simulated town, whose prices are dealt out to its sales at random."""
    town = geoposs.simulate_town(size=300, sales=900)
    metrics = [*DRIVERS, "fabric_length", "fabric_setback", "function_shop_distance"]
    streets = town.streets.poss.measure(**town.layers, metrics=[*metrics, "network_reach_300"])
    sales, rng = town.sales.drop(columns="true_value"), np.random.default_rng(0)
    with warnings.catch_warnings(action="ignore", category=geoposs.GeopossWarning):
        return [
            streets.poss.value(sales.assign(price=rng.permutation(sales["price"])))
            for _ in range(SHUFFLES)
        ]


def fires_too_often(rates, level):
    """Whether the shuffles' rates exceed `level`, by a binomial bound or by a t-test.

    One shuffle's verdicts hang together, so each shuffle counts as one trial.
    """
    most = binom.ppf(1 - FALSE_ALARM, len(rates), level) / len(rates)
    return np.mean(rates) > min(most, level + 3.5 * np.std(rates, ddof=1) / np.sqrt(len(rates)))


@pytest.mark.filterwarnings("ignore::geoposs.GeopossWarning")
@pytest.mark.parametrize("name", CLAIMS)
def test_a_claim_fires_no_more_often_than_its_level(shuffled, name):
    level, claim = CLAIMS[name]
    found = [pd.Series(np.ravel(claim(valuation))).dropna() for valuation in shuffled]
    assert all(map(len, found))
    for each in np.ravel(level):
        rates = [(one <= each if level is P_VALUES else one).mean() for one in found]
        assert not fires_too_often(rates, each), f"{np.mean(rates):.0%} at the level {each}"


def test_the_usual_moran_test_of_pooled_medians_would_be_caught(shuffled):
    def usual_p(streets):
        return streets.assign(copy=streets["median"]).poss.moran("copy", permutations=99).p_sim

    assert fires_too_often([usual_p(each.streets) <= 0.05 for each in shuffled], 0.05)
