import numpy as np
import pandas as pd
import pytest

from geoposs.market.holdouts import earned
from geoposs.market.interplay import Interplay
from geoposs.market.repeats import random_keys


def test_a_product_of_two_traits_is_found_and_left_out_fits_are_those_of_refitting():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"size": rng.normal(size=3000), "kind_1": rng.integers(2, size=3000)})
    truth = 0.1 * np.tanh(table["size"].to_numpy()) * (2 * table["kind_1"].to_numpy() - 1)
    error = truth + rng.normal(0, 0.1, len(table))
    fitted, left_out = Interplay.fitted(table, error, np.ones(len(table)))
    assert np.std(fitted.predict(table) - truth) < 0.25 * truth.std()

    error[0] += 5
    fitted, left_out = Interplay.fitted(table, error, np.ones(len(table)))
    refitted = Interplay.fitted(table[1:], error[1:], np.ones(len(table) - 1))[0]
    assert left_out[0] == pytest.approx(refitted.predict(table[:1])[0], abs=1e-4)
    assert abs(left_out[0] - fitted.predict(table[:1])[0]) > 1e-3


def test_a_share_is_nothing_near_chance_and_grows_from_there_without_a_jump():
    assert [earned(share, 0.1) for share in (0.1, 0.3)] == [0, 0]
    assert earned(0.301, 0.1) < 0.003
    assert earned(1.0, 0.01) == pytest.approx(1, abs=0.001)


def test_a_rows_random_bits_are_its_own():
    rows = pd.DataFrame({"home": [1, 2, 2, 3], "day": 5})
    assert len(set(random_keys(rows))) == 4
    assert random_keys(rows[1:]).tolist() == random_keys(rows)[1:].tolist()
