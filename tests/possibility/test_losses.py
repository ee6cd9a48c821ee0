from itertools import pairwise

import numpy as np
import pytest

from geoposs import InputError
from geoposs.possibility import ErrorFunction, estimate, gradient, huber, loss, pseudo_targets

LOPSIDED = ErrorFunction(
    lambda gap: np.where(gap > 0, 3, 1) * gap**2, lambda gap: np.where(gap > 0, 6, 2) * gap
)
ERRORS = [
    ("squared", lambda gap: gap**2),
    ("absolute", abs),
    (huber(1.5), lambda gap: gap**2 if abs(gap) <= 1.5 else 3 * abs(gap) - 2.25),
    (LOPSIDED, lambda gap: 3 * gap**2 if gap > 0 else gap**2),
]


@pytest.fixture
def cases():
    rng = np.random.default_rng(0)
    rough = rng.random((40, 20)).round(1) ** 3
    pi = np.vstack([estimate(rng.poisson(0.2, (40, 20))), rough / rough.max(1, keepdims=True)])
    return rng.uniform(-2, 23, len(pi)), pi


def integral(prediction, pi, error):
    """The cuts change only at the degrees themselves, so the integral is a finite sum."""
    return sum(
        (top - bottom) * min(error(prediction - y) for y in range(1, 21) if pi[y - 1] >= top)
        for bottom, top in pairwise(sorted({0, *pi}))
    )


@pytest.mark.parametrize(("error", "definition"), ERRORS)
def test_loss_equals_its_definition(cases, error, definition):
    expected = [integral(p, pi, definition) for p, pi in zip(*cases, strict=True)]
    assert loss(*cases, error=error) == pytest.approx(expected)


@pytest.mark.parametrize("error", [error for error, _ in ERRORS])
def test_gradient_equals_finite_differences(cases, error):
    points, pi = cases
    rise = loss(points + 1e-6, pi, error=error) - loss(points - 1e-6, pi, error=error)
    assert gradient(points, pi, error=error) == pytest.approx(rise / 2e-6, abs=1e-5)


def test_the_table_gives_the_gradient_in_all_38_cells(cases):
    _, pi = cases
    table = pseudo_targets(pi)
    assert table.shape == (len(pi), 38)
    for cell, point in enumerate(1.2 + np.arange(38) / 2):
        assert 2 * (point - table[:, cell]) == pytest.approx(gradient(point, pi))


def test_a_certain_label_gives_squared_error_and_no_label_no_preference():
    assert loss([3.5, 9], np.eye(20)[6]).tolist() == [12.25, 4]
    assert (loss(np.arange(1, 21), np.ones(20)) == 0).all()


def test_mismatched_lengths_are_named():
    with pytest.raises(InputError, match="3 predictions for 2"):
        loss([1, 2, 3], np.ones((2, 20)))
