import warnings

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose

from geoposs.graphs import Factor, Network


def some(count, least, most):
    return st.lists(st.integers(0, count - 1), min_size=least, max_size=most, unique=True)


@pytest.mark.parametrize("kind", ["possibilistic", "probabilistic", "relational"])
@settings(derandomize=True, deadline=None, max_examples=60)
@given(data=st.data(), seed=st.integers(0, 2**32 - 1))
def test_propagation_equals_brute_force(kind, data, seed):
    """On any factors, with cycles and separate components, any evidence and any target."""
    rng = np.random.default_rng(seed)
    sizes = data.draw(
        arrays(int, st.integers(3, 7), elements=st.sampled_from([2, 3, 1]), fill=st.nothing())
    )
    count = len(sizes)
    scopes = data.draw(st.lists(some(count, 2, 3), max_size=8)) + [[i] for i in range(count)]
    combine, project = (np.multiply, np.sum) if kind == "probabilistic" else (np.minimum, np.max)

    def degrees(shape):
        values = rng.random(shape) * (rng.random(shape) > 0.06)
        return np.ceil(values) if kind == "relational" else values

    states, joint, factors = np.indices(sizes), np.ones(sizes), []
    for scope in scopes:
        values = degrees(sizes[scope])
        factors.append(Factor(values, {i: range(sizes[i]) for i in scope}, kind=kind))
        joint = combine(joint, values[tuple(states[scope])])
    network = Network(factors)

    for _ in range(3):
        evidence, posterior = {}, joint
        for axis in data.draw(some(count, 0, 4)):
            values, grades = np.arange(sizes[axis]), degrees(sizes[axis])
            chosen = data.draw(some(int(sizes[axis]), 1, 2))
            forms = [
                (chosen[0], values == chosen[0]),
                (set(chosen), np.isin(values, chosen)),
                (dict(enumerate(grades)), grades),
            ]
            evidence[axis], vector = data.draw(st.sampled_from(forms))
            posterior = combine(posterior, vector[states[axis]])
        target = data.draw(some(count, 1, 3))
        front = np.moveaxis(posterior, target, range(len(target)))
        expected = project(front, axis=tuple(range(len(target), count))).ravel()
        if kind == "probabilistic" and expected.any():
            expected /= expected.sum()
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            assert_allclose(network.query(target, evidence), expected)
        assert len(caught) == (not expected.any())
