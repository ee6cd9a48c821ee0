import numpy as np
import pandas as pd
import pytest

from geoposs.errors import InputError
from geoposs.graphs import Factor, evaluate
from geoposs.graphs.search.measures import MEASURES

PAIRS = [("colour", "shape"), ("shape", "size"), ("colour", "size")]
ON_THE_OBJECTS = {
    "relative_occupancy": (6 / 12, 5 / 9, 8 / 12),
    "hartley_gain": (1.0, 0.847997, 0.584963),
    "S_gain": (0.054557, 0.048135, 0.026136),
    "S_gr": (0.451079, 0.397979, 0.216097),
    "S_sgr1": (0.252122, 0.248423, 0.106761),
    "S_sgr2": (0.201356, 0.198989, 0.096463),
    "d_mi": (0.210383, 0.170015, 0.157932),
    "d_chi2": (0.234286, 0.121429, 0.079286),
    "info_gain": (0.428885, 0.13749, 0.026771),
    "gain_ratio": (0.276073, 0.094367, 0.018374),
    "sym_ratio1": (0.139165, 0.047856, 0.007903),
    "sym_ratio2": (0.122164, 0.04567, 0.007841),
    "chi2": (557.863827, 187.678063, 36.790409),
    "gini": (0.1289, 0.068424, 0.008765),
    "gini_sym": (0.216929, 0.093352, 0.013835),
    "gini_mod": (0.124709, 0.039765, 0.004244),
    "k2_gain": (0.407299, 0.124167, 0.009233),
    "bdeu_gain": (0.395095, 0.11434, -0.009622),
    "mdl_relative_gain": (0.388752, 0.109894, -0.012476),
    "mdl_absolute_gain": (0.407299, 0.124167, 0.009233),
}


@pytest.mark.parametrize("measure", MEASURES)
def test_measures_on_borgelts_objects(relation, counts, possibilities, measure):
    joints = {joint.kind: joint for joint in (relation, counts, possibilities)}
    joint = joints[MEASURES[measure].kind]
    scores = [evaluate(joint, *pair, measure=measure) for pair in PAIRS]
    assert scores == pytest.approx(ON_THE_OBJECTS[measure], abs=1e-6)
    reverse = evaluate(joint, "shape", "colour", measure=measure)
    assert (reverse == pytest.approx(scores[0])) == MEASURES[measure].symmetric


@pytest.mark.parametrize("measure", [name for name in MEASURES if name != "relative_occupancy"])
def test_no_parent_and_constant_attributes_gain_nothing(measure):
    frame = pd.DataFrame({"a": list("xxy?"), "b": "same", "c": "same"})
    for child, parents in [("a", []), ("a", "b"), ("b", "a"), ("b", "c")]:
        assert evaluate(frame, child, parents, measure=measure) == pytest.approx(0, abs=1e-12)


@pytest.mark.parametrize(
    ("rows", "columns", "pairs", "gain"),
    [(1, 1, 1, 0), (2, 2, 3, 0.415037), (3, 2, 5, 0.263034), (4, 3, 8, 0.584963), (4, 3, 12, 0)],
)
def test_hartley_gain_of_borgelts_cuts(rows, columns, pairs, gain):
    cut = np.zeros((4, 3))
    cut[:rows, 0] = cut[0, :columns] = 1
    inner = cut[1:rows, 1:columns]
    inner.flat[: pairs - (rows + columns - 1)] = 1
    relation = Factor(cut, {"a": range(4), "b": range(3)}, kind="relational")
    assert evaluate(relation, "a", "b") == pytest.approx(gain, abs=1e-6)


def test_several_parents_act_as_one_attribute():
    frame = pd.DataFrame(np.random.default_rng(0).integers(0, 3, (60, 3)), columns=list("abc"))
    merged = pd.DataFrame({"a": frame.a, "bc": 3 * frame.b + frame.c})
    for measure in MEASURES:
        apart = evaluate(frame, "a", ["b", "c"], measure=measure)
        assert apart == pytest.approx(evaluate(merged, "a", "bc", measure=measure))


def test_bdeu_with_one_case_per_cell_by_hand():
    frame = pd.DataFrame({"a": list("xy"), "b": list("xy")})
    # With the parent, each case has chance 1/2; without it, 1/2 and then 2/5.
    gain = evaluate(frame, "a", "b", measure="bdeu_gain", prior_size=4)
    assert gain == pytest.approx(np.log2((1 / 4) / (1 / 5)) / 2)


def test_measures_on_vote(vote):
    expected = {"S_gain": 0.035437, "S_gr": 0.856391, "S_sgr1": 0.748849, "S_sgr2": 0.428195}
    expected |= {"d_mi": 0.032402, "d_chi2": 0.06143}
    scores = {m: evaluate(vote, "physician-fee-freeze", "class", measure=m) for m in expected}
    assert scores == pytest.approx(expected, abs=1e-6)


def test_wrong_measures_are_explained(relation):
    with pytest.raises(InputError, match="Did you mean 'S_gain'"):
        evaluate(relation, "size", "shape", measure="s_gain")
    with pytest.raises(InputError, match="choose from hartley_gain, relative_occupancy"):
        evaluate(relation, "size", "shape", measure="chi2")
