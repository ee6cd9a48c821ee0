import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from geoposs.errors import InputError
from geoposs.graphs import Factor

PAIRS = [["colour", "shape"], ["shape", "size"], ["colour", "size"]]


def projections(joint, scale=1):
    scopes = [*PAIRS, "colour", "shape", "size"]
    return [np.round(scale * joint.project(scope).values, 6).tolist() for scope in scopes]


def test_relational_projections(relation):
    assert projections(relation)[:3] == [
        [[0, 0, 1], [1, 0, 1], [0, 1, 0], [1, 1, 0]],
        [[0, 1, 1], [0, 1, 0], [1, 1, 0]],
        [[1, 1, 0], [1, 1, 1], [0, 1, 0], [0, 1, 1]],
    ]


def test_probabilistic_projections(counts):
    assert projections(counts) == [
        [[40, 12, 168], [180, 6, 144], [20, 120, 30], [160, 102, 18]],
        [[20, 180, 200], [40, 160, 40], [120, 180, 60]],
        [[60, 110, 50], [58, 157, 115], [31, 104, 35], [31, 149, 100]],
        [220, 330, 170, 280],
        [400, 240, 360],
        [180, 520, 300],
    ]


def test_possibilistic_projections(possibilities):
    assert projections(possibilities, scale=100) == [
        [[4, 3, 8], [8, 1, 9], [1, 7, 2], [7, 6, 1]],
        [[2, 8, 7], [4, 7, 2], [9, 6, 3]],
        [[8, 6, 4], [9, 8, 7], [4, 7, 2], [4, 7, 7]],
        [8, 9, 7, 7],
        [8, 7, 9],
        [9, 8, 7],
    ]
    assert possibilities.nonspecificity() == pytest.approx(0.289383, abs=1e-6)


@pytest.mark.parametrize("name", ["relation", "counts", "possibilities"])
def test_shape_separates_colour_from_size_in_every_algebra(request, name):
    joint = request.getfixturevalue(name)
    assert joint.independent("colour", "size", given="shape")
    assert not joint.independent("colour", "size")
    assert not joint.independent("colour", ["shape", "size"])
    assert not joint.independent("colour", "shape", given=["size"])
    size_given_shape = joint.project(["size", "shape"]).conditional("shape")
    rebuilt = joint.project(["colour", "shape"]).combine(size_given_shape)
    assert_allclose(rebuilt.values, joint.values)


def test_conditioning_rescales_only_probabilities(possibilities, counts):
    green = {"colour": "green"}
    assert_allclose(possibilities.condition(green).project("shape").values, [0.07, 0.06, 0.01])
    assert_allclose(counts.condition(green).project("shape").values * 280, [160, 102, 18])
    assert counts.degree({"colour": ["c1", "green"]}) == 500
    assert possibilities.degree({"colour": ["c1", "green"]}) == 0.08


def test_extension_repeats_and_cuts_are_relations():
    factor = Factor([0.2, 0.7], {"a": "xy"})
    assert_array_equal(factor.extend({"b": [1, 2, 3]}).values, [[0.2] * 3, [0.7] * 3])
    assert factor.cut(0.7).to_series().to_dict() == {"x": 0, "y": 1}
    assert factor.cut(0.7).kind == "relational"


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Factor([0.5, 2], {"a": "xy"}), "from 0 to 1"),
        (lambda: Factor([0.5, np.nan], {"a": "xy"}, kind="probabilistic"), "holds nan"),
        (lambda: Factor([0.5, 1], {"a": "xy"}, kind="relational"), "0 or 1"),
        (lambda: Factor([1], {"a": "xy"}), r"shape \(2,\)"),
        (lambda: Factor([1, 1], {"a": "xx"}), "each value once"),
        (lambda: Factor([1], {"a": "x"}, kind="fuzzy"), "Unknown kind"),
        (lambda: Factor([1, 0], {"a": "xy"}).combine(Factor([1, 0], {"a": "yx"})), "same order"),
    ],
)
def test_bad_factors_are_explained(make, message):
    with pytest.raises(InputError, match=message):
        make()
