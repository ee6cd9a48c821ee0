import numpy as np
import pytest
from scipy import stats

from geoposs import InputError, LimitError
from geoposs.possibility import (
    count_classes,
    decile_family,
    estimate,
    normal_family,
    rank_classes,
    sample_quantile,
)

LABELS = np.arange(1, 21)
ONE_SALE = [55, 62, 71, 82, 99, 123, 165, 247, 494, 1000, 247, 165, 123, 99, 82, 71, 62, 55, 49, 45]


def counts_of(*sales):
    return np.bincount(sales, minlength=21)[1:]


def quantile_of(masses, level):
    return next(y for y in LABELS if masses[:y].sum() >= level - 1e-9)


@pytest.mark.parametrize(
    ("sales", "classes", "thousandths"),
    [
        ([10], LABELS, ONE_SALE),
        ([8, 12], range(7, 14), [155, 1000, 646, 646, 970, 931, 108]),
        ([5, 10, 15], [5, 10, 14], [1000, 529, 952]),
        ([3, 3, 4, 17, 17, 18], [4, 10, 16], [923, 57, 1000]),
        ([7, 9, 10, 10, 11, 12, 12, 13, 15, 18], range(8, 14), [108, 459, 829, 1000, 562, 212]),
    ],
)
def test_reference_values(sales, classes, thousandths):
    pi = estimate(counts_of(*sales))
    assert 1000 * pi[np.array(classes) - 1] == pytest.approx(thousandths, abs=0.51)


def test_each_decile_candidate_sums_to_one_and_has_its_own_deciles():
    family = decile_family()
    deciles = {tuple(quantile_of(masses, q) for q in (0.1, 0.5, 0.9)) for masses in family}
    assert family.sum(axis=1) == pytest.approx(1)
    assert len(deciles) == len(family) == 1540


@pytest.mark.parametrize("quantile", [0.1, 0.5, 0.9])
@pytest.mark.parametrize("family", [decile_family(7), normal_family(7)], ids=["deciles", "normal"])
def test_both_scales_equal_their_definition(family, quantile):
    counts = np.array([1, 0, 2, 0, 0, 3, 1])
    likelihood = (family**counts).prod(axis=1)
    targets = np.array([quantile_of(masses, quantile) for masses in family])
    best = np.array([likelihood[targets == y].max(initial=0) for y in range(1, 8)])
    options = {"family": family, "quantile": quantile}
    assert estimate(counts, **options) == pytest.approx(best / best.max())
    with np.errstate(divide="ignore"):
        by_logs = np.log(best.max()) / np.log(best)
    assert estimate(counts, scale="log-likelihood", **options) == pytest.approx(by_logs)


@pytest.mark.parametrize(
    "options", [{}, {"method": "sign"}, {"family": "normal"}, {"scale": "log-likelihood"}]
)
def test_empty_and_huge_samples(options):
    pi = estimate([np.zeros(20), 100_000 * counts_of(5, 6, 7, 7, 8, 9, 12)], **options)
    assert (pi[0] == 1).all()
    assert pi[1].max() == 1
    assert abs(pi[1].argmax() + 1 - 7) <= 1


def test_a_long_table_equals_its_rows():
    counts = np.random.default_rng(0).poisson(0.3, (1000, 20))
    assert estimate(counts)[[0, 500, 999]] == pytest.approx(estimate(counts[[0, 500, 999]]))


def test_the_sign_test_is_scipys():
    sales = np.array([2, 3, 3, 8, 11, 12, 12, 19])
    for median in (1, 5, 10, 15):
        p_value = stats.binomtest(int((sales < median).sum()), len(sales)).pvalue
        assert estimate(counts_of(*sales), method="sign")[median - 1] == pytest.approx(p_value)


POPULATIONS = {
    "bell": stats.norm(9, 4).pdf(LABELS),
    "skewed": 0.8**LABELS,
    "two humps": stats.norm(4, 1.5).pdf(LABELS) + 0.9 * stats.norm(16, 2).pdf(LABELS),
}


def coverage(shape, quantile, alpha, **options):
    """How often the cut holds the truth, for each sample size from 1 to 100."""
    masses = POPULATIONS[shape] / POPULATIONS[shape].sum()
    sizes = np.repeat(np.arange(1, 101), 400)
    pi = estimate(np.random.default_rng(0).multinomial(sizes, masses), quantile=quantile, **options)
    return (pi[:, quantile_of(masses, quantile) - 1] >= alpha).reshape(100, 400).mean(axis=1)


@pytest.mark.parametrize("shape", POPULATIONS)
@pytest.mark.parametrize(("quantile", "alpha"), [(0.5, 0.1), (0.5, 0.3), (0.9, 0.1)])
def test_sign_cuts_hold_the_truth_at_every_size(shape, quantile, alpha):
    covered = coverage(shape, quantile, alpha, method="sign")
    sampling_error = np.sqrt(alpha * (1 - alpha) / 400)
    assert covered.min() >= 1 - alpha - 2 * sampling_error
    assert covered.mean() >= 1 - alpha


def test_likelihood_cuts_do_not():
    assert coverage("two humps", 0.5, 0.1).mean() < 0.8


def test_ranks_fill_classes_evenly_and_keep_ties_together():
    assert np.bincount(rank_classes(np.arange(100.0)))[1:].tolist() == [5] * 20
    assert rank_classes([5, 1, 5, 5, 9, 9], classes=3).tolist() == [2, 1, 2, 2, 3, 3]


def test_sample_quantiles_are_numpys_inverted_cdf():
    rng = np.random.default_rng(1)
    groups, labels = rng.integers(0, 30, 300), rng.integers(1, 21, 300)
    for level in (0.1, 0.5, 0.9):
        expected = [
            np.quantile(labels[groups == g], level, method="inverted_cdf") for g in range(30)
        ]
        assert sample_quantile(count_classes(groups, labels), level).tolist() == expected


def test_bad_input_is_named():
    with pytest.raises(InputError, match="row 1"):
        estimate([[1, 0], [-1, 2]])
    with pytest.raises(InputError, match="sum to 1"):
        estimate([1, 0], family=[[0.5, 0.2]])
    with pytest.raises(InputError, match="'sign'"):
        estimate([1, 0], method="bayes")
    with pytest.raises(LimitError, match="100 classes"):
        estimate(np.ones(500))


@pytest.mark.parametrize("quantile", [0.5, 0.3])
@pytest.mark.parametrize("counts", [[0, 1, 0], [4, 0, 1], [2, 3, 6], [5, 0, 5], [0, 0, 0]])
def test_the_family_of_any_distribution_is_the_limit_of_a_fine_grid_of_them(counts, quantile):
    steps = np.array([(a, b, 400 - a - b) for a in range(401) for b in range(401 - a)])
    on_a_grid = estimate(counts, family=steps / 400, quantile=quantile)
    assert estimate(counts, family="any", quantile=quantile) == pytest.approx(on_a_grid, abs=0.03)


@pytest.mark.parametrize("size", [1, 3, 4, 10, 100, 1000])
@pytest.mark.parametrize("shape", ["two humps", "one hump", "flat"])
def test_the_family_of_any_distribution_keeps_the_true_median_whatever_the_shape(shape, size):
    def hump(centre):
        return np.exp(-(((np.arange(1, 21) - centre) / 1.5) ** 2) / 2)

    masses = {"two humps": hump(4) + 0.99 * hump(17), "one hump": hump(8), "flat": np.ones(20)}[
        shape
    ]
    median = np.argmax(masses.cumsum() >= masses.sum() / 2)
    samples = np.random.default_rng(0).multinomial(size, masses / masses.sum(), 2000)
    assert np.mean(estimate(samples, family="any")[:, median] >= 0.1) >= 0.86
