import warnings

import pandas as pd
import pytest

from geoposs.errors import GeopossWarning
from geoposs.graphs import ImpreciseTable

HEADER, CASES = "era,heating,rooms\n", "old,gas,2\nnew,gas,3\nold,stove,2\n"


@pytest.fixture
def read(tmp_path):
    def cases(text, **options):
        (tmp_path / "cases.csv").write_text(text, encoding="utf-8")
        table = ImpreciseTable.from_csv(tmp_path / "cases.csv", **options)
        return table.factor().to_series().to_dict()

    return cases


@pytest.mark.parametrize(
    ("body", "told"),
    [
        (CASES + "Total,,7\n", "line 5, which holds totals"),
        (CASES + "GRAND TOTAL:,3,7\n", "line 5, which holds totals"),
        (CASES + "Summe,,7\n", "line 5, which holds totals"),
        (CASES + "Source: a survey,,\n", "line 5, which holds a note"),
        (CASES + ",,7\n", "line 5, which holds totals"),
        (CASES + "Total,,7\nAverage,,2.33\n", "line 5, 6, which holds totals"),
        ("old,gas,2\nold,stove,2\nold Total,,4\nnew,gas,3\nnew Total,,3\n", "line 4, 6, which"),
        (",,-\n" + CASES, "line 2, which holds units"),
        ("(period),[kind],m²\n" + CASES, "line 2, which holds units"),
        (",,per flat\n" + CASES, "line 2, which holds units"),
    ],
)
def test_rows_that_are_no_cases_are_left_out(read, body, told):
    with pytest.warns(GeopossWarning, match=told):
        assert read(HEADER + body) == read(HEADER + CASES)
    assert read(HEADER + body, as_written=True) != read(HEADER + CASES)


def test_a_total_of_counts_is_known_by_its_sum(read):
    with pytest.warns(GeopossWarning, match="holds totals"):
        counted = read("damage,n\nnone,5\npartial,3\ntotal,8\n", weights="n")
    assert counted == {"none": 5 / 8, "partial": 3 / 8}
    with pytest.warns(GeopossWarning, match="says 'total' but does not add up"):
        assert read("damage,n\nnone,5\npartial,3\ntotal,2\n", weights="n")["total"] == 0.2


@pytest.mark.parametrize(
    "mark",
    ["NaN", "n/a", "N/A", "#N/A", "#DIV/0!", "#VALUE!", "#NAME?", "#¡REF!", "NULL", "NA", "-"],
)
def test_marks_for_no_value_are_unknown(read, mark):
    with pytest.warns(GeopossWarning, match="as unknown, in 1 of the cells of 'rooms'"):
        assert read(f"{HEADER}{CASES}new,gas,{mark}\n") == read(f"{HEADER}{CASES}new,gas,?\n")


@pytest.mark.parametrize(
    "text",
    [
        "damage,cause\ntotal,fire\npartial,flood\ntotal,\n",
        "region,sign\nNA,-\nEU,+\nNone,+\n",
        "sex,rooms\nm,\nf,2\nm,3\n",
        "a,b,c\nx,y,z\nnew,?,?\n",
        "rooms\nnone\n1\n2\n",
        "era,rooms\nold,1\nnew,1\nold,2\n",
        "era,rooms\nold,0\nnew,2\n,2\n",
        "a,b\n1,1\n1,0\n2,1\n",
    ],
)
def test_cases_that_only_look_odd_are_kept(read, text):
    with warnings.catch_warnings():
        warnings.simplefilter("error", GeopossWarning)
        assert read(text) == read(text, as_written=True)


def test_a_declared_value_stays_one(read):
    found = read("lift\nyes\nn/a\n", domains={"lift": ["yes", "n/a"]})
    assert found == {"yes": 0.5, "n/a": 0.5}


def test_typed_columns_are_left_alone(tmp_path):
    frame = pd.DataFrame({"era": ["old", "n/a"], "rooms": [[1, 2], [2]], "lift": [True, False]})
    frame.to_parquet(tmp_path / "cases.parquet")
    with pytest.warns(GeopossWarning, match="'n/a' as unknown"):
        table = ImpreciseTable.from_csv(tmp_path / "cases.parquet")
    assert table.domains == {"era": ("old",), "rooms": (1, 2), "lift": (False, True)}
