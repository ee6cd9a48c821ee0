from itertools import combinations

import numpy as np
import pytest

from geoposs import InputError
from geoposs.possibility import alpha_cut, from_intervals, necessity, possibility

PI = [0.1, 1.0, 0.0, 0.6]
EVENTS = [set(event) for size in range(5) for event in combinations([1, 2, 3, 4], size)]


def test_possibility_is_maxitive_and_necessity_minitive():
    for a, b in combinations(EVENTS, 2):
        assert possibility(PI, a | b) == max(possibility(PI, a), possibility(PI, b))
        assert necessity(PI, a & b) == min(necessity(PI, a), necessity(PI, b))


def test_known_degrees():
    assert (possibility(PI, []), necessity(PI, range(1, 5))) == (0, 1)
    assert possibility([PI, PI[::-1]], {1, 3}).tolist() == [0.1, 1.0]
    assert necessity(PI, {2, 4}) == pytest.approx(0.9)


def test_a_cut_includes_its_level_and_may_have_gaps():
    assert alpha_cut(PI, 0.6).tolist() == [False, True, False, True]


def test_intervals_are_inclusive_and_may_be_open():
    pi = from_intervals([1.5, np.nan], [3, 1], classes=4)
    assert pi.tolist() == [[0, 1, 1, 0], [1, 0, 0, 0]]


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: possibility(PI, {0}), "1 to 4"),
        (lambda: possibility([[1, 0], [0.5, 0.2]], {1}), "row 1"),
        (lambda: possibility([1, np.nan], {1}), "no possibility distribution"),
        (lambda: alpha_cut(PI, 90), "between 0 and 1"),
        (lambda: from_intervals([1, 5], [2, 4]), "row 1"),
    ],
)
def test_bad_input_is_named(call, cause):
    with pytest.raises(InputError, match=cause):
        call()
