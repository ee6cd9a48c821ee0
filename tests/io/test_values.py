import numpy as np
import pandas as pd
import pytest

from geoposs.errors import InputError
from geoposs.io._values import to_dates, to_labels, to_numbers

NAN = np.nan


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["185000,00", "12,5", None], [185_000, 12.5, NAN]),
        (["1,234.5", "250,000"], [1234.5, 250_000]),
        (["1.234,5", "250.000"], [1234.5, 250_000]),
        (["1.750.000", "950.000"], [1_750_000, 950_000]),
        (["1.234", "0.5"], [1.234, 0.5]),
        (["1\u00a0234,5 €", "EUR 99", "1'250'000"], [1234.5, 99, 1_250_000]),
        (["12,50,000", "2.5E+05", "\uff11\uff12", "45 m²"], [1_250_000, 250_000, 12, 45]),
        (["250k", "about 3", "inf", "1e999", "#N/A", "1 2", "-4"], [*[NAN] * 6, -4]),
    ],
)
def test_numbers(cells, numbers):
    np.testing.assert_array_equal(to_numbers(pd.Series(cells)), numbers)


def test_a_number_in_doubt_is_refused_until_something_settles_it():
    cells = pd.Series(["950", "1.234"], index=pd.Index([2, 3], name="line"), name="price")
    for elsewhere in (None, "."):
        with pytest.raises(InputError, match=r"'price', line 3, '1.234' may mean 1.234 or 1234"):
            to_numbers(cells, elsewhere=elsewhere)
    assert to_numbers(cells, decimal=".")[1] == 1.234
    assert to_numbers(cells, decimal=",")[1] == 1234
    assert to_numbers(cells, elsewhere=",")[1] == 1234


def test_two_currencies_are_refused():
    with pytest.raises(InputError, match="mixes € and £"):
        to_numbers(pd.Series(["€100", "£200"]))


@pytest.mark.parametrize(
    "cell",
    [
        *("2024-01-31", "2024/1/31", "20240131", 20240131, "2024-01-31T23:30:00-05:00"),
        *("31/01/2024", "1/31/2024 11:00 PM", "31.01.24", "31 Jan 2024", "31-Jan-24"),
        *("January 31, 2024", "20240131T000000", 45322, "45322.5"),
        pd.Timestamp("2024-01-31 23:30", tz="America/New_York"),
    ],
)
def test_spellings_of_one_day(cell):
    years, days = to_dates(pd.Series([cell, None]))
    np.testing.assert_array_equal(years, [2024, NAN])
    np.testing.assert_array_equal(days, np.array(["2024-01-31", "NaT"], "datetime64[s]"))


@pytest.mark.parametrize(
    "cell", ["01/02/2024", "2024Q3", 202403, 2024.0, "3 mars 2024", "30/02/2024"]
)
def test_a_cell_with_no_sure_day_still_gives_its_year(cell):
    years, days = to_dates(pd.Series([cell]))
    assert years[0] == 2024
    assert np.isnat(days[0])


def test_cells_that_are_no_date():
    years, _ = to_dates(pd.Series(["soon", "0000-00-00", "9999-12-31", "12", "120245"]))
    assert np.isnan(years).all()


def test_a_year_that_may_stand_at_either_end_is_refused():
    with pytest.raises(InputError, match="four digits"):
        to_dates(pd.Series(["21-03-05", "22-11-25"]))


def test_labels_take_their_commonest_spelling():
    labels = to_labels(pd.Series(["FLAT", "Flat", "flat.", " Flat", "Flat", "House"]))
    assert labels.tolist() == ["Flat"] * 5 + ["House"]
