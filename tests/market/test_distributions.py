import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from geoposs.market.distributions import Prices, Tails

LEVELS = st.floats(0.01, 0.9999)


def skewed(rng, count):
    return np.log(rng.gamma(2, size=count))


TAILS = Tails.of(skewed(np.random.default_rng(0), 5000), padding=10)


@pytest.fixture(scope="module", params=[0.0, 0.6])
def prices(request):
    return Prices(np.log([250_000.0]), np.array([0.2]), TAILS, np.array([request.param]))


def test_a_range_that_is_all_doubt_about_the_place_is_symmetric_and_as_wide():
    both = Prices(np.zeros(2), np.ones(2), TAILS, np.array([0.0, 1.0]))
    (low, even_low), (high, even_high) = np.log(both.bounds(0.9))
    assert low < -1.3 * high
    assert even_high == pytest.approx(-even_low)
    assert even_high - even_low == pytest.approx(high - low)


@pytest.mark.parametrize("level", [0.5, 0.8, 0.9, 0.99])
def test_each_tail_of_a_cut_misses_as_often_as_it_says(level):
    prices = Prices(np.log([250_000.0]), np.array([0.2]), TAILS)
    errors = skewed(np.random.default_rng(1), 100_000)
    sold = 250_000 * np.exp(0.2 * (errors - np.median(errors)))
    lower, upper = prices.bounds(level)
    for missed in (sold < lower, sold > upper):
        assert missed.mean() == pytest.approx((1 - level) / 2, rel=0.1, abs=0.003)


@settings(derandomize=True, max_examples=50)
@given(LEVELS, LEVELS)
def test_cuts_nest_and_end_where_possibility_reaches_their_level(prices, one, other):
    narrow, wide = (prices.bounds(level).ravel() for level in sorted([one, other]))
    assert wide[0] <= narrow[0] <= prices.value <= narrow[1] <= wide[1]
    assert prices.possibility(wide) == pytest.approx(1 - max(one, other), rel=1e-4)


@settings(derandomize=True, max_examples=50)
@given(st.floats(50_000, 1_000_000))
def test_a_budget_is_as_possible_as_its_best_price_and_necessity_is_the_dual(prices, budget):
    grid = np.append(np.geomspace(1e3, 1e8, 2001), [budget, 250_000])
    degrees = prices.possibility(grid)
    possibility, necessity = prices.under(budget)
    assert possibility == pytest.approx(degrees[grid <= budget].max())
    assert necessity == pytest.approx(1 - degrees[grid >= budget].max(), abs=1e-9)


def test_no_price_is_ruled_out(prices):
    assert (prices.possibility(np.array([1.0, 1e12])) > 0).all()
