import numpy as np
import pytest
from scipy.special import ndtr

from geoposs import InputError
from geoposs.display.summary import summary_text


@pytest.fixture(scope="module")
def streets(attached):
    values = attached["median"].where(np.random.default_rng(0).random(len(attached)) < 0.4)
    return attached.assign(patchy=values).set_axis([f"s{row}" for row in attached.index])


def by_definition(streets):
    """The tested rows, their deviations and their row-standardised weights."""
    known = streets.dropna(subset="patchy")
    lines = known.geometry.to_numpy()
    links = np.array([[a is not b and a.intersects(b) for b in lines] for a in lines])
    keep = links.any(axis=1)
    links, values = links[keep][:, keep], known["patchy"][keep]
    return values - values.mean(), links / links.sum(axis=1, keepdims=True)


def test_global_test_equals_the_definition_and_counts_what_it_leaves_out(streets):
    z, weights = by_definition(streets)
    test = streets.poss.moran("patchy")
    assert pytest.approx(z @ weights @ z / (z @ z)) == test.I
    assert test.n_missing == streets["patchy"].isna().sum()
    assert test.n_isolated == streets["patchy"].count() - len(z) > 0


def test_local_test_equals_the_definition(streets):
    z, weights = by_definition(streets)
    test = streets.poss.moran("patchy", local=True, permutations=0)
    expected = (len(z) - 1) * z * (weights @ z) / (z @ z)
    assert test.Is == pytest.approx(expected[test.ids].to_numpy())


def test_row_order_changes_no_p_value(streets):
    noisy = streets.assign(noise=np.random.default_rng(1).normal(size=len(streets)))
    first = noisy.poss.moran("noise", seed=3)
    second = noisy.sample(frac=1, random_state=0).poss.moran("noise", seed=3)
    assert (first.I, first.p_sim) == (second.I, second.p_sim)
    assert first.p_sim > 0.01


def test_clusters_find_a_hot_spot_and_little_in_noise(streets):
    noise = np.random.default_rng(2).normal(size=len(streets))
    hot = streets.distance(streets.union_all().centroid) < 150
    found = streets.assign(residual=noise + 5 * hot).poss.clusters()
    assert (found["cluster"][hot] == "high among high").mean() > 0.9
    chance = streets.assign(residual=noise).poss.clusters()["cluster_p"] <= 0.05
    assert chance.mean() == pytest.approx(0.05, abs=0.035)


@pytest.mark.parametrize("value", [np.nan, 3.0])
def test_an_undefined_statistic_is_refused(streets, value):
    with pytest.raises(InputError, match="undefined"):
        streets.assign(residual=value).poss.moran()


def test_cluster_p_values_are_those_of_esdas_conditional_moments(streets):
    noisy = streets.assign(noise=np.random.default_rng(1).normal(size=len(streets)))
    test = noisy.poss.moran("noise", local=True, permutations=0)
    theirs = 2 * ndtr(-np.abs(test.Is - test.EIc) / np.sqrt(test.VIc))
    assert noisy.poss.clusters("noise")["cluster_p"][test.ids].to_numpy() == pytest.approx(
        theirs, abs=5e-3
    )


def test_random_prices_on_pooled_streets_show_no_pattern_and_real_ones_do(town, attached):
    flagged, p_values, naive = [], [], []
    for seed in range(10):
        prices = np.random.default_rng(seed).permutation(town.sales["price"])
        streets = town.streets.poss.attach(town.sales[["geometry"]].assign(price=prices))
        streets = streets.assign(predicted=10.5, residual=streets["median"] - 10.5)
        flagged.append((streets.poss.clusters()["cluster_p"] <= 0.05).mean())
        test = streets.poss.moran(permutations=99)
        unpooled = streets.assign(copy=streets["residual"]).poss.moran("copy", permutations=99)
        assert test.I == unpooled.I and np.isnan([test.p_norm, test.p_rand, test.p_z_sim]).all()
        p_values.append(test.p_sim)
        naive.append(unpooled.p_sim)
    assert np.mean(flagged) < 0.01
    assert max(naive) == 0.01 and np.median(p_values) > 0.2
    assert (attached.poss.clusters("median")["cluster_p"] <= 0.05).mean() > 0.2
    assert attached.poss.moran("median").p_sim < 0.01


def test_the_shuffles_give_the_i_that_attaching_shuffled_prices_gives(town):
    sales, rng = town.sales[["price", "geometry"]], np.random.default_rng(0)
    by_hand = [
        town.streets.poss.attach(sales.assign(price=rng.permutation(sales["price"])))
        .poss.moran("median", permutations=0)
        .I
        for _ in range(15)
    ]
    test = town.streets.poss.attach(sales).poss.moran("median")
    assert pytest.approx(np.mean(by_hand), abs=3 * test.seI_sim / np.sqrt(15)) == test.EI_sim
    assert 0.5 < np.std(by_hand) / test.seI_sim < 1.6


def test_a_right_model_leaves_no_clusters_and_one_that_misses_a_district_does(town):
    streets, rng = town.streets, np.random.default_rng(0)
    level, middles = np.log(streets["true_value"].to_numpy()), streets.interpolate(0.5, True)
    is_missed = (middles.distance(streets.union_all().centroid) < 300).to_numpy()

    def p_value(premium):
        sold = rng.integers(len(streets), size=1500)
        log_price = (level + premium * is_missed)[sold] + rng.normal(0, 0.15, len(sold))
        sales = middles.iloc[sold].reset_index(drop=True).to_frame("geometry")
        found = streets.poss.attach(sales.assign(price=np.exp(log_price)))
        predicted = 0.5 + 20 * (log_price < level[:, None]).mean(axis=1)
        found = found.assign(predicted=predicted, residual=found["median"] - predicted)
        return found.poss.moran(permutations=99).p_sim

    assert np.median([p_value(0) for _ in range(9)]) > 0.2
    assert p_value(0.25) == 0.01


def test_the_summary_and_the_figure_show_morans_one_test(tables):
    streets, summary = tables.streets, tables.summary
    residual = (streets["median"] - streets["held_out"]).where(streets["n_sales"] >= 10)
    streets = streets.assign(predicted=streets["held_out"], residual=residual)
    test = streets.poss.moran(permutations=199)
    assert [summary[f"moran_{key}"] for key in ("i", "chance_i", "p")] == pytest.approx(
        [test.I, test.EI_sim, test.p_sim]
    )
    assert summary_text(summary).count("p = ") == 1
    ax = streets.poss.plot_moran()
    assert f"p = {streets.poss.moran().p_sim:.3f}" in ax.get_title("left") + ax.get_title()


def test_pooled_medians_without_their_counts_are_refused(attached):
    with pytest.raises(InputError, match="own_01"):
        attached[["median", "n_sales", "geometry"]].poss.moran("median")
