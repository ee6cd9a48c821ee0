import numpy as np
import pandas as pd
import pytest

from geoposs.market.fourier import fit_fourier_ridge
from geoposs.market.keys import folds, random_keys
from geoposs.market.shrinkage import garrote


def test_a_product_of_two_traits_is_found_and_left_out_fits_are_those_of_refitting():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"size": rng.normal(size=3000), "kind_1": rng.integers(2, size=3000)})
    truth = 0.1 * np.tanh(table["size"].to_numpy()) * (2 * table["kind_1"].to_numpy() - 1)
    error = truth + rng.normal(0, 0.1, len(table))
    fitted = fit_fourier_ridge(table, error, np.ones(len(table))).ridge
    assert np.std(fitted.predict(table) - truth) < 0.25 * truth.std()

    error[0] += 5
    fit = fit_fourier_ridge(table, error, np.ones(len(table)))
    refitted = fit_fourier_ridge(table[1:], error[1:], np.ones(len(table) - 1)).ridge
    assert fit.left_out[0] == pytest.approx(refitted.predict(table[:1])[0], abs=1e-4)
    assert abs(fit.left_out[0] - fit.ridge.predict(table[:1])[0]) > 1e-3

    refitted, asked = fit_fourier_ridge(table[3:], error[3:], np.ones(len(table) - 3)), table[:2]
    owed = fit.owed_to(np.array([[0, 1, 2, -1], [-1] * 4]), np.arange(2), asked)
    gone = fit.ridge.predict(asked) - refitted.ridge.predict(asked)
    assert owed == pytest.approx([gone[0], 0], abs=1e-4)


def test_the_garrote_is_nothing_near_chance_and_grows_from_there_without_a_jump():
    assert [garrote(estimate, 0.1, 3) for estimate in (-1, 0.1, 0.3)] == [0, 0, 0]
    assert garrote(0.301, 0.1, 3) < 0.01
    assert garrote(1.0, 0.01, 3) == pytest.approx(1, abs=0.001)


def test_a_rows_random_bits_are_its_own():
    rows = pd.DataFrame({"home": [1, 2, 2, 3], "day": 5})
    assert len(set(random_keys(rows))) == 4
    assert random_keys(rows[1:]).tolist() == random_keys(rows)[1:].tolist()


def test_the_sales_of_one_home_share_a_fold_and_those_of_like_flats_do_not():
    number = np.append(np.arange(300).repeat(3), np.full(60, 300))
    home = random_keys(pd.DataFrame({"home": range(301)}))[number]
    fold = pd.Series(folds(home, random_keys(pd.DataFrame({"sale": range(960)}))))
    assert fold.groupby(number).nunique().tolist() == [1] * 300 + [3]
    assert fold.value_counts().min() > 250
