import numpy as np
import pytest
from scipy.special import ndtr

from geoposs import InputError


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
    flagged, shuffled_p, usual_p = [], [], []
    for seed in range(10):
        prices = np.random.default_rng(seed).permutation(town.sales["price"])
        streets = town.streets.poss.attach(town.sales[["geometry"]].assign(price=prices))
        streets = streets.assign(predicted=10.5, residual=streets["median"] - 10.5)
        flagged.append((streets.poss.clusters()["cluster_p"] <= 0.05).mean())
        test = streets.poss.moran(permutations=99)
        shuffled_p.append(test.shuffled_p)
        usual_p.append(test.p_sim)
    assert np.mean(flagged) < 0.01
    assert max(usual_p) == 0.01 and np.median(shuffled_p) > 0.2
    assert (attached.poss.clusters("median")["cluster_p"] <= 0.05).mean() > 0.2
    assert attached.poss.moran("median").shuffled_p < 0.01
