"""The sparse factor against dense algebra."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from geoposs.cholesky import SingularError, dissect, factorise

POINTS = ["true", "random", "one point", "some missing", "all missing", "far apart"]


def problem(seed, unknowns, count, points):
    """Rows that each tie a few neighbouring unknowns and two shared ones, above a ridge."""
    rng = np.random.default_rng(seed)
    nodes, xy = rng.uniform(-5, 5, (unknowns, 2)), rng.uniform(-5, 5, (count, 2))
    near = np.linalg.norm(xy[:, None] - nodes, axis=2).argsort(axis=1).argsort(axis=1)
    is_tied = (near < rng.integers(0, 6, (count, 1))) | (np.arange(unknowns) < seed % 3)
    rows = np.vstack([is_tied * rng.normal(size=is_tied.shape), np.eye(unknowns)])
    weights = np.append(rng.exponential(size=count) * (rng.random(count) < 0.9), [0.1] * unknowns)
    xy = np.vstack([xy, nodes])
    xy = {
        "true": xy,
        "random": rng.permutation(xy),
        "one point": 0 * xy,
        "some missing": np.where(rng.random((len(xy), 1)) < 0.1, np.nan, xy),
        "all missing": np.nan * xy,
        "far apart": 1e7 * xy,
    }[points]
    return rows, weights, xy


problems = st.builds(
    problem, st.integers(0, 999), st.integers(1, 300), st.integers(0, 500), st.sampled_from(POINTS)
)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(problems, st.integers(0, 5))
def test_solves_and_the_selected_inverse_are_those_of_dense_algebra(found, count):
    rows, weights, points = found
    factor = factorise(dissect(sparse.csr_array(rows), points), weights)
    inverse = np.linalg.inv(rows.T @ (weights[:, None] * rows))
    sides = np.random.default_rng(0).normal(size=(rows.shape[1], count))
    np.testing.assert_allclose(factor.solve(sides), inverse @ sides, atol=1e-9)
    np.testing.assert_allclose(factor.solve(sides.sum(1)), inverse @ sides.sum(1), atol=1e-9)
    local = sides * (np.arange(len(sides)) % 40 == 0)[:, None]
    for whitened in (factor.whitened(local), factor.whitened(sparse.csr_array(local))):
        np.testing.assert_allclose(whitened.T @ whitened, local.T @ inverse @ local, atol=1e-9)
    np.testing.assert_allclose(factor.selected().toarray(), rows @ inverse * (rows != 0), atol=1e-9)


def test_leverages_give_the_errors_of_fits_that_leave_one_row_out():
    rows, weights, points = problem(1, 120, 200, "true")
    observed = np.append(np.random.default_rng(0).normal(size=200), np.zeros(120))
    fronts = dissect(sparse.csr_array(rows), points)

    def residuals(weights):
        return observed - rows @ factorise(fronts, weights).solve(rows.T @ (weights * observed))

    leverage = factorise(fronts, weights).leverage()
    refitted = [residuals(weights * (np.arange(320) != row))[row] for row in range(200)]
    np.testing.assert_allclose((residuals(weights) / (1 - leverage))[:200], refitted, atol=1e-9)
    assert leverage.sum() == pytest.approx(120)

    groups = np.eye(3)[np.arange(120) % 3]
    parts = weights[:, None] * rows * (rows @ np.linalg.inv(rows.T * weights @ rows))
    found = factorise(fronts, weights).leverage(groups)
    np.testing.assert_allclose(found, parts @ groups, atol=1e-9)


def test_stored_zeros_ask_for_further_entries_of_the_inverse():
    rows, weights, points = problem(2, 200, 300, "true")
    asked = sparse.csr_array(([1.0, 0.0], [17, 150], [0, 2]), shape=(1, 200))
    fronts = dissect(sparse.vstack([sparse.csr_array(rows), asked]), np.vstack([points, [0, 0]]))
    found = factorise(fronts, np.append(weights, 0)).selected()[[-1]].toarray()[0]
    inverse = np.linalg.inv(rows.T @ (weights[:, None] * rows))
    np.testing.assert_allclose(found[[17, 150]], inverse[17, [17, 150]])


@pytest.mark.parametrize("fault", ["empty", "twice", "weightless", "not a number"])
def test_a_singular_matrix_is_refused_with_its_column(fault):
    rows = np.random.default_rng(0).normal(size=(90, 60))
    rows[:, 41] = {"twice": 0.3 * rows[:, 7], "not a number": np.nan}.get(fault, 0)
    rows[0, 41] += fault == "weightless"
    fronts = dissect(sparse.csr_array(rows), np.zeros((90, 2)))
    with pytest.raises(SingularError, match="column 41 "):
        factorise(fronts, np.arange(90.0))


def grid(side):
    """The differences between neighbours on a square grid, each at its first node."""
    step, same = sparse.eye_array(side) - sparse.eye_array(side, k=1), sparse.eye_array(side)
    rows = sparse.vstack([sparse.kron(step, same, "csr"), sparse.kron(same, step, "csr")])
    return rows, np.tile(np.column_stack(np.divmod(np.arange(side**2), side)), (2, 1)) * 1.0


def test_a_grid_takes_the_work_of_nested_dissection_and_not_of_a_band():
    # George's count is 20 n³ operations for a side of n, and a band takes n⁴.
    tables = [dissect(*grid(side)).table for side in (100, 200)]
    flops = [np.sum(t["width"] ** 3.0 - (t["width"] - t["pivots"]) ** 3.0) / 3 for t in tables]
    assert flops[1] < 30 * 200**3
    assert flops[1] / flops[0] < 9


def test_many_rows_at_one_point_do_not_make_one_dense_front():
    count = 5_000
    rows = sparse.hstack([np.ones((count, 3)), sparse.eye_array(count)], format="csr")
    assert dissect(rows, np.zeros((count, 2))).table["width"].max() < 100


def test_threads_can_share_the_fronts():
    rows, points = grid(60)
    fronts, side = dissect(rows, points), np.arange(3600.0)

    def solved(weight):
        return weight * factorise(fronts, np.full(7200, weight)).solve(side)

    with ThreadPoolExecutor(4) as threads:
        found = list(threads.map(solved, range(1, 17)))
    np.testing.assert_allclose(
        rows.T @ rows @ np.transpose(found), np.tile(side, (16, 1)).T, atol=1e-5
    )
