import numpy as np
import pandas as pd

from geoposs.sales.patterns.copies import originals


def test_many_like_sales_at_one_point_are_one_and_a_few_are_not():
    sales = pd.DataFrame(
        [(0, 7, -0.01 * k, 100 + 0.1 * k) for k in range(5)]  # one deal, typed five times
        + [(1, k, 0, 900) for k in range(4)]  # four flats of one deed
        + [(2, 7, 0, 100)] * 3  # three like flats
        + [(3, 7, -k, 100) for k in range(4)]  # one flat, sold year after year
    )
    found = originals(*(sales[column].to_numpy() for column in sales))
    assert found.tolist() == [0] * 5 + [5] * 4 + [*range(9, 16)]


def test_prices_that_only_link_up_in_a_long_chain_are_no_copies():
    price, same = 2e5 * 1.002 ** np.arange(200), np.zeros(200, int)
    assert len(set(originals(same, same, 0.0 * same, price))) == 200
    assert len(set(originals(same[:10], same[:10], 0.0 * same[:10], price[:10]))) == 1
