import numpy as np
import pandas as pd
import pytest

from geoposs.errors import InputError
from geoposs.io.tables.cells import to_labels
from geoposs.io.tables.dates import to_dates
from geoposs.io.tables.numbers import to_numbers

NAN = np.nan


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["185000,00", "12,5", None], [185_000, 12.5, NAN]),
        (["1,234.5", "250,000"], [1234.5, 250_000]),
        (["1.234,5", "250.000"], [1234.5, 250_000]),
        (["1.750.000", "950.000"], [1_750_000, 950_000]),
        (["(1.5)", "2.5-", "\u22123"], [-1.5, -2.5, -3]),
        (["1.234", "0.5"], [1.234, 0.5]),
        (["1\u00a0234,5 €", "EUR 99", "1'250'000"], [1234.5, 99, 1_250_000]),
        (["12,50,000", "2.5E+05", "\uff11\uff12", "9,-"], [1_250_000, 250_000, 12, 9]),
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
    years, days, _, _ = to_dates(pd.Series([cell, None]))
    np.testing.assert_array_equal(years, [2024, NAN])
    np.testing.assert_array_equal(days, np.array(["2024-01-31", "NaT"], "datetime64[s]"))


@pytest.mark.parametrize(
    "cell", ["01/02/2024", 2024.0, "2024.5", "week 3 2024", "3 listopad 2024", "30/02/2024"]
)
def test_a_cell_with_no_sure_day_still_gives_its_year(cell):
    years, days, _, _ = to_dates(pd.Series([cell]))
    assert years[0] == 2024
    assert np.isnat(days[0])


def test_cells_that_are_no_date():
    years, *_ = to_dates(pd.Series(["soon", "0000-00-00", "9999-12-31", "12", "120245"]))
    assert np.isnan(years).all()


def test_a_year_that_may_stand_at_either_end_is_refused():
    with pytest.raises(InputError, match="four digits"):
        to_dates(pd.Series(["21-03-05", "22-11-25"]))


def test_labels_take_their_commonest_spelling():
    labels = to_labels(pd.Series(["FLAT", "Flat", "flat.", " Flat", "Flat", "House"]))
    assert labels.tolist() == ["Flat"] * 5 + ["House"]


def days_of(*cells, name="date", **options):
    found = to_dates(pd.Series(cells, name=name), **options).days
    return [str(day) for day in found.astype("datetime64[D]")]


@pytest.mark.parametrize(
    ("cell", "day"),
    [
        ("Wed Jan 31 00:00:00 EST 2024", "2024-01-31"),
        ("Wednesday, 31st January 2024", "2024-01-31"),
        ("2024-01-31 11:00 p.m. Europe/Paris", "2024-01-31"),
        ("20240131235900", "2024-01-31"),
        ("31JAN2024:00:00:00", "2024-01-31"),
        ("2024年1月31日", "2024-01-31"),
        (1_706_659_200_000, "2024-01-31"),
        (1_706_659_200, "2024-01-31"),
        (1130131, "2024-01-31"),
        ("113/01/31", "2024-01-31"),
        ("01.02.2024", "2024-02-01"),
        ("31/01/65", "1965-01-31"),
        *((month, "2015-03-01") for month in ("Mar-15", "2015-03", 201503, "3/2015", "March 2015")),
        *(
            (quarter, "2015-07-01")
            for quarter in ("2015Q3", "Q3 2015", "2015-T3", "3Q15", "3T2015")
        ),
    ],
)
def test_other_calendars_and_periods(cell, day):
    assert days_of(cell) == [day]


def test_the_order_of_day_and_month_is_shown_told_or_left_open():
    assert days_of("01/02/2024", "01/31/2024")[0] == "2024-01-02"
    assert days_of("01/02/2024", name="Sold (dd/mm/yyyy)") == ["2024-02-01"]
    assert days_of("01/02/2024 23:10+05:00", date_format="%m/%d/%Y %H:%M%z") == ["2024-01-02"]
    assert days_of("01/02/2024", date_format="dd/mm/yyyy") == ["2024-02-01"]
    assert days_of("991231", date_format="minguo") == ["2010-12-31"]
    assert days_of("01/02/2024", "13/01/2024", "01/13/2024") == ["NaT", *["2024-01-13"] * 2]
    assert "date_format" in to_dates(pd.Series(["01/02/2024"])).note
    for wrong in ("%Y-%m-%d", "%Q"):
        with pytest.raises(InputError, match="format"):
            days_of("01/02/2024", date_format=wrong)


@pytest.mark.parametrize("spelling", ["%y/%m/%d", "%d/%m/%y", "%m/%d/%y", "%y-%m-%d"])
def test_a_column_shows_where_its_two_digit_years_stand(spelling):
    days = pd.date_range("2018-01-01", "2019-12-31", freq="11D")
    assert days_of(*days.strftime(spelling)) == days.strftime("%Y-%m-%d").tolist()


def test_a_few_dates_with_two_digit_years_need_their_format():
    with pytest.raises(InputError, match="first or last"):
        days_of("19/03/15", "20/04/11")
    assert days_of("19/03/15", date_format="%y/%m/%d") == ["2019-03-15"]


@pytest.mark.parametrize(
    ("cells", "days"),
    [
        (["19 maj 2021", "15 oktober 2021"], ["2021-05-19", "2021-10-15"]),
        (["1er juin 2021", "lundi 5 juillet 2021"], ["2021-06-01", "2021-07-05"]),
        (["3. März 2021", "7. Okt. 2021"], ["2021-03-03", "2021-10-07"]),
        (["19 de mayo de 2021", "agosto 2021"], ["2021-05-19", "2021-08-01"]),
        (["2. marraskuuta 2021"], ["2021-11-02"]),
        (["3 listopada 2021", "4 stycznia 2021"], ["2021-11-03", "2021-01-04"]),
        (["3 listopada 2021", "4 siječnja 2021"], ["2021-10-03", "2021-01-04"]),
        (["12 марта 2021 г."], ["2021-03-12"]),  # noqa: RUF001
        (["2020年4月3日", "2020年第４四半期"], ["2020-04-03", "2020-10-01"]),  # noqa: RUF001
        (["2020년 2분기", "2020년 3분기"], ["2020-04-01", "2020-07-01"]),
        (["2020年4月3日(金)", "15.01.2020 r."], ["2020-04-03", "2020-01-15"]),
        (["2020年第二季度"], ["2020-04-01"]),
        (["4th quarter 2020", "Quarter 2 of 2020"], ["2020-10-01", "2020-04-01"]),
        (["4. Quartal 2020"], ["2020-10-01"]),
        (["III kwartał 2020"], ["2020-07-01"]),
    ],
)
def test_months_and_quarters_in_any_language(cells, days):
    assert to_dates(pd.Series(cells)).days.astype("datetime64[D]").astype(str).tolist() == days


def test_a_number_among_unknown_words_is_no_month():
    years, days, note, _ = to_dates(pd.Series(["2020年第3週"]))
    assert (years[0], np.isnat(days[0])) == (2020, True) and "only its year" in note
