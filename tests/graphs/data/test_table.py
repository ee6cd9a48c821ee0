import itertools

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from geoposs.errors import GeopossWarning, InputError, LimitError
from geoposs.graphs import ImpreciseTable


@pytest.mark.parametrize(
    ("sets", "weights", "degrees"),
    [
        (  # Borgelt's five dice, one of which is thrown
            [range(1, sides + 1) for sides in (4, 6, 8, 10, 12)],
            [0.2] * 5,
            [1, 1, 1, 1, 0.8, 0.8, 0.6, 0.6, 0.4, 0.4, 0.2, 0.2],
        ),
        ([{3}, {2, 3, 4}, {1, 2, 3, 4, 5}], [2, 1, 1], [0.25, 0.5, 1, 0.5, 0.25]),
        ([{3}, {1, 2}, {4, 5}], [2, 1, 1], [0.25, 0.25, 0.5, 0.25, 0.25]),
    ],
)
def test_a_random_set_induces_its_one_point_coverage(sets, weights, degrees):
    table = ImpreciseTable(pd.DataFrame({"x": sets}), weights=weights)
    assert_allclose(table.project("x"), degrees)


def test_an_event_gets_the_weight_of_the_sets_it_meets_only_if_they_are_nested():
    nested = pd.DataFrame({"x": [{3}, {2, 3, 4}, {1, 2, 3, 4, 5}]})
    apart = pd.DataFrame({"x": [{3}, {1, 2}, {4, 5}]})
    # Either way, the event meets the last two sets, which weigh a half.
    for frame, degree in [(nested, 0.5), (apart, 0.25)]:
        assert ImpreciseTable(frame, weights=[2, 1, 1]).factor().degree({"x": {1, 4}}) == degree


def test_borgelts_closure_example():
    frame = pd.DataFrame({"A": ["{a1,a2,a3}", "{a1,a2}", "{a3,a4}"], "B": ["b3", "{b2,b3}", "b1"]})
    table = ImpreciseTable(frame)
    closure = table.closure()
    tuples = closure.to_frame().itertuples(index=False)
    assert dict(zip(tuples, closure.weights, strict=True)) == {
        (frozenset({"a1", "a2"}), "b3"): 2,
        (frozenset({"a1", "a2"}), frozenset({"b2", "b3"})): 1,
        (frozenset({"a1", "a2", "a3"}), "b3"): 1,
        (frozenset({"a3", "a4"}), "b1"): 1,
    }
    assert_allclose(3 * table.factor().values, [[0, 1, 2], [0, 1, 2], [1, 0, 1], [1, 0, 0]])
    # The heaviest case would give 1, 1, 1, 1, and the sum of the cases 2, 2, 2, 1.
    assert (3 * table.project("A")).to_dict() == {"a1": 2, "a2": 2, "a3": 1, "a4": 1}
    assert_allclose(3 * table.project(["B"]), [1, 1, 2])


@pytest.mark.parametrize("seed", range(30))
def test_projections_equal_enumeration(random_table, seed):
    sizes = [70, 3, 130] if seed < 3 else None  # wider than a machine word
    table, boxes, weights = random_table(seed, sizes)
    volumes = boxes.reshape(len(boxes), -1).sum(axis=1)
    truths = {
        "possibilistic": (np.tensordot(weights / weights.sum(), boxes, 1), np.max),
        "probabilistic": (np.tensordot(weights / weights.sum() / volumes, boxes, 1), np.sum),
        "relational": (boxes.any(axis=0), np.max),
    }
    axes = range(len(table.attributes))
    for kept in [*itertools.permutations(axes, 2), (0,), tuple(axes)]:
        names = [table.attributes[axis] for axis in kept]
        for kind, (joint, project) in truths.items():
            front = np.moveaxis(joint, kept, range(len(kept)))
            expected = project(front, axis=tuple(axes[len(kept) :]))
            assert_allclose(table.factor(names, kind=kind).values, expected)


@pytest.mark.parametrize("seed", range(10))
def test_the_closure_holds_every_intersection_once(random_table, seed):
    table, boxes, _ = random_table(seed, rows=8)
    subsets = itertools.product([False, True], repeat=len(boxes))
    overlaps = [boxes[list(subset)].all(axis=0) for subset in subsets if any(subset)]
    assert len(table.closure()) == len({box.tobytes() for box in overlaps if box.any()})


@pytest.mark.parametrize("seed", range(10))
def test_the_support_lists_each_allowed_state_with_its_weight(random_table, seed):
    table, boxes, weights = random_table(seed, [70, 3, 66] if seed == 0 else None)
    support, listed = table.support(), np.zeros(boxes.shape[1:])
    listed[tuple(support.to_frame().to_numpy(int).T)] = support.weights
    assert len(support) == boxes.any(axis=0).sum()
    assert_array_equal(listed, np.tensordot(weights, boxes, 1))


@pytest.mark.parametrize("seed", range(10))
def test_an_events_share_and_bounds_equal_their_definitions(random_table, seed):
    table, boxes, weights = random_table(seed, [4, 3, 5])
    first, last = np.random.default_rng(seed).choice(4, (2, 2)).tolist()
    inside = boxes[:, sorted({*first})][..., sorted({*last})].reshape(len(boxes), -1)
    shares = weights / weights.sum()
    degrees = shares @ inside
    expected = [degrees.max(), shares @ inside.any(axis=1), min(degrees.sum(), 1)]
    assert_allclose(table.possibility({"A": first, "C": last}), expected)


def test_the_lower_bound_is_met_by_nested_cases_and_the_upper_by_precise_ones():
    def bounds(cells):
        return ImpreciseTable(pd.DataFrame({"x": cells})).possibility({"x": {1, 4}}).tolist()

    assert bounds([{3}, {3}, {2, 3, 4}, {1, 2, 3, 4}]) == [0.5, 0.5, 0.75]
    assert bounds([3, 3, 1, 4]) == [0.25, 0.5, 0.5]
    with pytest.raises(InputError, match="cannot be graded"):
        ImpreciseTable(pd.DataFrame({"x": [1]})).possibility({"x": {1: 0.5}})


def one_known_value_each(count):
    return (
        pd.DataFrame(np.where(np.eye(count), "yes", "?"))
        .add_prefix("a")
        .astype(pd.CategoricalDtype(["no", "yes", "?"]))
    )


def test_the_closure_limit_is_exact():
    frame, added = one_known_value_each(12), 2**12 - 1 - 12
    assert len(ImpreciseTable(frame, closure_limit=added).closure()) == 2**12 - 1
    with pytest.raises(LimitError, match=r"more than 4,082 tuples.*'a0'.*Leave out"):
        ImpreciseTable(frame, closure_limit=added - 1).closure()


def test_an_exponential_closure_is_refused_but_counting_needs_none():
    table = ImpreciseTable(one_known_value_each(60))
    with pytest.raises(LimitError, match="2,000,000 tuples"):
        table.project("a0")
    assert_allclose(table.factor("a0", kind="probabilistic").values, [59 / 120, 61 / 120])
    with pytest.raises(LimitError, match=r"'a0'.*about 10\^18 cells"):
        table.factor(kind="relational")
    with pytest.raises(LimitError, match=r"support would take more than 5,000,000.*'a0'"):
        table.support()


@pytest.mark.parametrize(
    ("name", "without", "sizes"),
    [
        ("vote", [], (435, 342, 400)),
        ("soybean", [], (683, 631, 631)),
        ("vote", ["class"], (435, 342, 412)),
        ("soybean", ["class"], (683, 630, 679)),
    ],
)
def test_published_tuple_counts(real_data, name, without, sizes):
    frame = pd.read_csv(real_data / "uci" / f"{name}.csv", dtype=str, keep_default_na=False)
    table = ImpreciseTable(frame.drop(columns=without))
    assert (len(table), len(table.distinct()), len(table.closure())) == sizes


def test_vote_projections(vote):
    assert np.count_nonzero(vote.factor().values) == len(vote.support()) == 98_753
    assert vote.closure().weights.max() == 24
    assert_allclose(435 * vote.project("class"), [24, 18])
    assert_allclose(435 * vote.project(["physician-fee-freeze", "class"]), [24, 3, 2, 18])
    aid = vote.project(["el-salvador-aid", "aid-to-nicaraguan-contras"])
    assert_allclose(435 * aid, [3, 24, 18, 5])


@pytest.mark.parametrize(
    "cell", ["?", " ? ", "", None, np.nan, pd.NA, "{a, b}", "{'a'|'b'}", ["b", "a"], ("a", "?")]
)
def test_spellings_of_a_cell_that_allows_both_values(cell):
    frame = pd.DataFrame({"x": ["a", " a", "b", cell]})
    before = frame.copy()
    assert ImpreciseTable(frame).project("x").to_dict() == {"a": 0.75, "b": 0.5}
    pd.testing.assert_frame_equal(frame, before)


def test_domains_follow_categories_or_natural_order():
    frame = pd.DataFrame(
        {
            "level": pd.Categorical(["low", "high", None], ["low", "middle", "high"]),
            "floor": ["10", "9", "-1"],
            "rooms": pd.array([2, None, 1], "Int64"),
            "lift": [True, False, True],
            "mark": [1, -9, 1],
        }
    )
    assert ImpreciseTable(frame, unknown=-9).domains == {
        "level": ("low", "middle", "high"),
        "floor": ("-1", "9", "10"),
        "rooms": (1, 2),
        "lift": (False, True),
        "mark": (1,),
    }


def test_values_that_differ_only_in_case_are_kept_apart_with_a_warning():
    with pytest.warns(GeopossWarning, match="'x' holds both 'Gas' and 'gas'"):
        assert ImpreciseTable(pd.DataFrame({"x": ["gas", "Gas"]})).domains == {"x": ("Gas", "gas")}


@pytest.mark.parametrize("other", ["40.0", "\uff14\uff10"])
def test_a_number_spelled_in_two_ways_is_named(other):
    with pytest.warns(GeopossWarning, match="holds both '40' and"):
        ImpreciseTable(pd.DataFrame({"x": ["40", other]}))


def test_a_saved_file_gives_the_frames_result(tmp_path):
    path = tmp_path / "cases.csv"
    path.write_text("Survey\n\nid;road;n\n1;NA;2\n\n2;{NA|None};1\n3;?;1\n4;None;0\n")
    table = ImpreciseTable.from_csv(path, columns=["road"], weights="n")
    assert table.project("road").to_dict() == {"NA": 1.0, "None": 0.5}
    assert_array_equal(np.sort(table.distinct().weights), [2, 2])


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({}, {}, "empty"),
        ({"x": ["a", set()]}, {}, "'x' holds an empty set in row 1"),
        ({"x": ["a", {"b": 1}]}, {}, "'x' holds something"),
        ({"x": ["?", None]}, {}, "'x' is unknown in every row"),
        ({"x": ["a", "c"]}, {"domains": {"x": ["a", "b"]}}, "'x' holds 'c'"),
        ({"x": ["a"]}, {"domains": {"y": ["a"]}}, "Unknown attribute: 'y'"),
        ({"x": ["a", "b"]}, {"weights": [1, -1]}, "-1 in row 1"),
        ({"x": ["a"], "n": ["many"]}, {"weights": "n"}, "'many' in row 0"),
        ({"x": ["a", "b"]}, {"weights": [1]}, "1 weights for 2 rows"),
        ({"x": ["a"]}, {"weights": [0]}, "All weights are zero"),
        ({"x": ["a"]}, {"weights": "n"}, "column of weights: 'n'"),
        ({"x": np.linspace(0, 1, 5000)}, {}, "'x' has more than 1,000 different values"),
    ],
)
def test_bad_tables_are_explained(columns, options, message):
    with pytest.raises(InputError, match=message):
        ImpreciseTable(pd.DataFrame(columns), **options)
