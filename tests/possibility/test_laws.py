import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from geoposs import InputError, LimitError
from geoposs import possibility as poss

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=100)
levels = st.floats(0, 1)


@st.composite
def distributions(draw):
    """Arbitrary degrees, or an estimate from an arbitrary sample."""
    if draw(st.booleans()):
        return np.array(
            draw(st.permutations([1.0, *draw(st.lists(levels, min_size=1, max_size=9))]))
        )
    counts = draw(st.lists(st.integers(0, 30), min_size=2, max_size=9))
    options = draw(st.sampled_from([{}, {"method": "sign"}, {"family": "two-humped"}]))
    return poss.estimate(counts, quantile=draw(st.sampled_from([0.1, 0.5, 0.9])), **options)


@seeded
@given(distributions(), levels, levels)
def test_cuts_nest_and_are_never_empty(pi, one, other):
    wide, narrow = (poss.alpha_cut(pi, alpha) for alpha in sorted([one, other]))
    assert narrow.any()
    assert wide[narrow].all()


@seeded
@given(distributions(), st.data())
def test_possibility_and_necessity_are_dual(pi, data):
    classes = set(range(1, len(pi) + 1))
    event = data.draw(st.sets(st.sampled_from(sorted(classes))))
    possible, necessary = poss.possibility(pi, event), poss.necessity(pi, event)
    assert necessary == 1 - poss.possibility(pi, classes - event)
    assert possible == pytest.approx(1 - poss.necessity(pi, classes - event))
    assert necessary == 0 or possible == 1


@seeded
@given(distributions(), levels)
def test_a_cut_is_at_least_as_necessary_as_its_level_leaves(pi, alpha):
    assert poss.necessity(pi, np.flatnonzero(poss.alpha_cut(pi, alpha)) + 1) >= 1 - alpha


@pytest.mark.parametrize(
    "call",
    [
        lambda classes: poss.rank_classes([1, 2], classes=classes),
        lambda classes: poss.count_classes([0], [1], classes=classes),
        lambda classes: poss.from_intervals([1], [2], classes=classes),
        poss.decile_family,
        poss.normal_family,
    ],
)
def test_a_senseless_number_of_classes_is_refused(call):
    for classes in (poss.MAX_CLASSES + 1, 10**30):
        with pytest.raises(LimitError, match="limited to 1,000"):
            call(classes)
    for classes in (0, 2.5, np.inf, "20"):
        with pytest.raises(InputError, match="positive whole number"):
            call(classes)


def test_so_is_a_table_that_wide_where_the_work_would_grow_faster_than_it():
    wide = np.ones(poss.MAX_CLASSES + 1)
    for call in (poss.pseudo_targets, poss.estimate, poss.estimate_joint):
        with pytest.raises(LimitError):
            call(wide)
    for family in ("normal", "two-humped"):
        with pytest.raises(LimitError):
            poss.estimate(wide, family=family)
    with pytest.raises(InputError, match="from 1 to 2, got 3"):
        poss.possibility([1, 0], range(1, 10**15))
