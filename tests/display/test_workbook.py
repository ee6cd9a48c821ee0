import datetime
from dataclasses import replace
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pytest

import geoposs

TEXTS = ["=1+1", "{=SUM(A1)}", "+33 1", "@x", "007", "12.10", "http://example.com", "Łódź"]


def test_text_stays_text_and_numbers_and_dates_keep_their_kind(tmp_path):
    table = pd.DataFrame({"=name": TEXTS, "value": 312_345.6, "sale_id": 2**60 + 1, "year": 2024})
    table = table.assign(day=pd.Timestamp("2024-03-31"), gap=[np.inf, np.nan] * 4, own=True)
    geoposs.write_excel({"a/b": table, "A?B": table[:0]}, tmp_path / "table.xlsx")
    book = openpyxl.load_workbook(tmp_path / "table.xlsx")
    sheet = book.worksheets[0]
    assert len(book.worksheets) == 2 and sheet.freeze_panes == "B2"
    assert [(cell.value, cell.data_type) for cell in sheet["B"]] == [
        (text, "s") for text in ["=name", *TEXTS]
    ]
    assert not any(cell.hyperlink for cell in sheet["B"])
    row = sheet[2][2:]
    day = pd.Timestamp("2024-03-31")
    assert [cell.value for cell in row] == [312_345.6, str(2**60 + 1), 2024, day, None, True]
    assert [row[at].number_format for at in (0, 2, 3)] == ["#,##0", "0", "yyyy-mm-dd"]


def test_dates_codes_and_coordinates_keep_their_types(tmp_path):
    day, midnight = datetime.date(2024, 3, 31), datetime.datetime(2024, 3, 31)
    columns = {
        "day": ([day, None], None, midnight, "yyyy-mm-dd"),
        "arrow": ([day, None], "date32[pyarrow]", midnight, "yyyy-mm-dd"),
        "zoned": ([midnight, None], "datetime64[s, Asia/Tokyo]", midnight, "yyyy-mm-dd"),
        "price": ([Decimal("1250.50"), None], None, 1250.5, "#,##0"),
        "ZIP": ([20001, None], "Int64", 20001, "0"),
        "ZipCode": ([20001, None], "category", 20001, "0"),
        "parcel": ([1234567, None], float, 1234567, "0"),
        "sales": ([1234, None], "int64[pyarrow]", 1234, "#,##0"),
        "Latitude": ([48.856614, None], float, 48.856614, "0.000000"),
        "own": ([True, None], "boolean", True, "General"),
    }
    table = pd.DataFrame({name: pd.Series(c[0], dtype=c[1]) for name, c in columns.items()})
    geoposs.write_excel(table, tmp_path / "table.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "table.xlsx").worksheets[0]
    found = [(cell.value, cell.number_format) for cell in sheet[2][1:]]
    assert found == [column[2:] for column in columns.values()]
    assert {cell.value for cell in sheet[3][1:]} == {None}


def test_what_excel_would_cut_off_is_refused_and_the_old_file_stays(tmp_path):
    (path := tmp_path / "table.xlsx").write_text("old")
    for table in (pd.DataFrame({"a": np.zeros(2**20)}), pd.DataFrame({"a": ["x" * 40_000]})):
        with pytest.raises(geoposs.LimitError, match="CSV"):
            geoposs.write_excel(table, path)
    assert path.read_text() == "old"


def test_a_valuations_workbook_holds_its_answers(valuation, tmp_path):
    valuation.to_excel(tmp_path / "value.xlsx")
    sheets = pd.read_excel(tmp_path / "value.xlsx", sheet_name=None)
    assert list(sheets) == ["streets", "segments", "drivers", "index", "About"]
    np.testing.assert_allclose(sheets["streets"]["value"], valuation.summarise()["value"])
    assert sheets["index"]["period"].tolist() == valuation.index().index.astype(str).tolist()


def test_text_shaped_like_rich_text_is_not_written_as_xml(tmp_path):
    """XlsxWriter up to 3.3.4 copied such text into the sheet as it was."""
    text = '<r><t>a</t></r></is></c><c r="C2"><f>1+1</f></c>'
    text += '<c r="D2" t="inlineStr"><is><r><t>b</t></r>'
    geoposs.write_excel(pd.DataFrame({text: [text]}), tmp_path / "table.xlsx", about=[text])
    table, about = openpyxl.load_workbook(tmp_path / "table.xlsx").worksheets
    cells = [(cell.value, cell.data_type) for cell in (*table["B"], about["A1"])]
    assert cells == [(text, "s")] * 3 and table.max_column == 2


def test_only_floor_areas_are_also_given_in_square_feet(valuation, town, tmp_path):
    feet = {"area_unit": "sq ft"}
    parameters = valuation.parameters | {"value": valuation.parameters["value"] | feet}
    valuation = replace(valuation, summary=valuation.summary | feet, parameters=parameters)
    home = town.sales.head(1)
    reasons = valuation.reasons(homes=home)
    tables = {
        "grid": valuation.comparables(home),
        "curve": valuation.curve("area"),
        "reasons": reasons,
        "part": reasons[["area"]],
        "numbered": pd.DataFrame({"value": [1, 2]}).rename_axis("area"),
        "named": pd.DataFrame({"area": ["North"]}),
    }
    valuation.to_excel(tmp_path / "all.xlsx", tables)
    sheets = pd.read_excel(tmp_path / "all.xlsx", None, engine="openpyxl")
    assert [name for name in tables if "area_sqft" in sheets[name]] == ["grid", "curve"]
