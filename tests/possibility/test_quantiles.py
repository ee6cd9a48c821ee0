"""Several quantiles at once, their joint distribution, and the two-humped family."""

import numpy as np
import pytest
from scipy import stats

from geoposs import LimitError
from geoposs.possibility import decile_family, estimate, estimate_joint
from geoposs.possibility.families import two_humped_family

DECILES = (0.1, 0.5, 0.9)
LABELS = np.arange(1, 21)
COUNTS = np.vstack([np.zeros(20, int), np.random.default_rng(0).poisson(0.4, (400, 20))])


@pytest.mark.parametrize("options", [{}, {"family": "two-humped"}, {"method": "sign"}], ids=str)
def test_several_quantiles_equal_one_call_each(options):
    each = np.stack([estimate(COUNTS, quantile=level, **options) for level in DECILES])
    np.testing.assert_allclose(estimate(COUNTS, quantile=DECILES, **options), each)
    np.testing.assert_allclose(estimate(COUNTS[1], quantile=DECILES, **options), each[:, 1])


def test_the_joint_distribution_is_each_candidates_relative_likelihood():
    counts = np.array([1, 0, 2, 0, 0, 3, 1])
    deciles, degrees = estimate_joint(counts)
    family = decile_family(7)
    for triple, masses in zip(deciles, family, strict=True):
        assert list(triple) == [1 + np.argmax(masses.cumsum() >= q - 1e-9) for q in DECILES]
    likelihood = (family**counts).prod(axis=1)
    assert degrees == pytest.approx(likelihood / likelihood.max())


@pytest.mark.parametrize("scale", ["likelihood", "log-likelihood"])
@pytest.mark.parametrize("family", ["deciles", "normal", "two-humped"])
def test_its_projections_are_the_estimates_of_each_quantile(family, scale):
    deciles, degrees = estimate_joint(COUNTS, family=family, scale=scale)
    for column, level in enumerate(DECILES):
        projected = [degrees[:, deciles[:, column] == label].max(axis=1) for label in LABELS]
        expected = estimate(COUNTS, family=family, scale=scale, quantile=level)
        np.testing.assert_allclose(np.transpose(projected), expected)


def test_too_many_joint_distributions_are_refused():
    with pytest.raises(LimitError, match="43,577 samples"):
        estimate_joint(np.zeros((43_578, 20), np.int8))


@pytest.mark.parametrize("classes", [2, 7, 20])
def test_two_humped_candidates_are_distributions(classes):
    family = two_humped_family(classes)
    assert family.min() >= 0
    np.testing.assert_allclose(family.sum(axis=1), 1)


# Simulated populations, none of which is a member of either family.
TWO_MARKETS = {
    "bells": 0.52 * stats.norm(4, 1.5).pdf(LABELS) + 0.48 * stats.norm(16, 2).pdf(LABELS),
    "blocks": 0.03 + np.isin(LABELS, range(2, 7)) + 0.8 * np.isin(LABELS, range(13, 19)),
}


@pytest.mark.parametrize("size", [10, 30, 100])
@pytest.mark.parametrize("shape", TWO_MARKETS)
def test_two_humps_keep_the_median_that_deciles_rule_out(shape, size):
    masses = TWO_MARKETS[shape] / TWO_MARKETS[shape].sum()
    median = np.argmax(masses.cumsum() >= 0.5)
    counts = np.random.default_rng(0).multinomial(size, masses, 500)
    by_deciles, by_humps = (estimate(counts, family=f) >= 0.1 for f in ("deciles", "two-humped"))
    assert by_deciles[:, median].mean() < 0.65
    assert by_humps[:, median].mean() > 0.9
    # Not by keeping everything: the cut is about as narrow as that of the sign test.
    assert by_humps.sum() < 1.1 * (estimate(counts, method="sign") >= 0.1).sum()
