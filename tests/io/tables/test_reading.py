import gzip
import zipfile
from datetime import datetime

import openpyxl
import pandas as pd
import pytest

from geoposs.errors import InputError, LimitError
from geoposs.io.tables import limits, read_table, write_csv

CLEAN = 'code,label,size\n06088,NA,1.5\n2A004,"a, b",\n?,None,3\n'
CELLS = {
    "code": ["06088", "2A004", "?"],
    "label": ["NA", "a, b", "None"],
    "size": ["1.5", "-", "3"],
}


def cells(table):
    return table.fillna("-").to_dict("list")


def read_text(folder, text, **options):
    (folder / "t.csv").write_bytes(text.encode())
    return read_table(folder / "t.csv", **options)


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("\n", "\n  \n,,\n"),
        CLEAN.replace('b",', 'b"'),
        "My table\n\n" + CLEAN,
        "My table,,\nExported,today,\n,,\n" + CLEAN,
        "sep=;\ncode;label;size\n06088;NA;1.5\n2A004;a, b;\n?;None;3",
        "code|label|size\n06088|NA|1.5\n2A004|a, b|\n?|None|3",
        "code\tlabel\tsize\n06088\tNA\t1.5\n2A004\ta, b\t\n?\tNone\t3",
        'code , label, size\n06088 , NA, 1.5\n2A004, "a, b", \n?, None, 3',
    ],
)
def test_every_way_of_saving_gives_the_same_text(tmp_path, text):
    assert cells(read_text(tmp_path, text)) == CELLS


@pytest.mark.parametrize("last_row", ["1,2.50,true", "1,2.50"])
def test_columns_of_digits_stay_text_in_regular_and_ragged_files(tmp_path, last_row):
    table = read_text(tmp_path, f"a,b,c\n06088,170.000,true\n{last_row}\n")
    assert table.iloc[0].tolist() == ["06088", "170.000", "true"]


def test_compressed_files(tmp_path):
    (tmp_path / "t.CSV.GZ").write_bytes(gzip.compress(CLEAN.encode()))
    with zipfile.ZipFile(tmp_path / "t.txt.zip", "w") as archive:
        archive.writestr("t.txt", CLEAN)
    assert cells(read_table(tmp_path / "t.CSV.GZ")) == CELLS
    assert cells(read_table(tmp_path / "t.txt.zip")) == CELLS


def test_index_is_the_line_in_the_file(tmp_path):
    table = read_text(tmp_path, 'Title\n\na,b\n1,"two\nlines"\n\n2,x\n')
    assert (table.index.name, list(table.index)) == ("line", [4, 7])


def test_odd_shapes(tmp_path):
    assert cells(read_text(tmp_path, "a\n1\n2\n")) == {"a": ["1", "2"]}
    assert cells(read_text(tmp_path, "a,b\n")) == {"a": [], "b": []}
    assert list(read_text(tmp_path, ",a,a\n0,1,2\n")) == ["column 1", "a", "a (column 3)"]
    assert len(read_text(tmp_path, f'a,b\n1,"{"x " * 100_000}"\n')["b"].iloc[0]) == 199_999


def test_other_encodings_are_named_not_guessed(tmp_path):
    (tmp_path / "t.csv").write_bytes("a,b\nété,2\n".encode("cp1252"))
    with pytest.raises(InputError, match=r"not UTF-8.*encoding"):
        read_table(tmp_path / "t.csv")
    with pytest.raises(InputError, match="'klingon' is unknown"):
        read_table(tmp_path / "t.csv", encoding="klingon")
    assert read_table(tmp_path / "t.csv", encoding="cp1252")["a"].tolist() == ["été"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("a,b\n1,2\n3,4,5\n6,7\n", "line 3, has more cells"),
        ("a,b\n" + "1,2\n" * 300 + "1,2,3,4,5\n", "line 302"),
        ('a,b\n1,2\n3,"4\n5,6\n', "line 3.*never closed"),
    ],
)
def test_damaged_text_names_the_line(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read_text(tmp_path, text)


@pytest.mark.parametrize("name", ["t.xlsx", "t.parquet", "t.csv.gz", "t.csv.zip"])
def test_missing_and_corrupt_files(tmp_path, name):
    with pytest.raises(InputError, match="There is no file"):
        read_table(tmp_path / name)
    (tmp_path / name).write_text("not that format")
    with pytest.raises(InputError, match="Cannot read"):
        read_table(tmp_path / name)


def test_excel_reads_the_fullest_sheet_as_text(tmp_path):
    rows = [["Title"], [], [None, "day", "n", "note"], [None, datetime(2024, 1, 31), 12, "NA"]]
    table = read_table(workbook(tmp_path / "t.xlsx", notes=[["Read me"]], data=rows))
    assert cells(table) == {"day": ["2024-01-31"], "n": ["12"], "note": ["NA"]}
    assert list(table.index) == [4]


def test_sheets_with_the_same_columns_must_be_named(tmp_path):
    path = workbook(tmp_path / "t.xlsx", old=[["a", "b"], [1, 2]], new=[["a", "b"], [3, 4]])
    with pytest.raises(InputError, match="old, new"):
        read_table(path)
    assert cells(read_table(f"{path}:new")) == {"a": ["3"], "b": ["4"]}


def test_parquet_keeps_its_types(tmp_path):
    pd.DataFrame({"n": [1.5, 2.0]}, index=[7, 3]).to_parquet(tmp_path / "t.parquet")
    assert read_table(tmp_path / "t.parquet")["n"].to_dict() == {1: 1.5, 2: 2.0}


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_excels_unicode_text(tmp_path, encoding):
    (tmp_path / "t.txt").write_bytes("\ufeffa\tb\r\nété\t2\r\n".encode(encoding))
    assert cells(read_table(tmp_path / "t.txt")) == {"a": ["été"], "b": ["2"]}


def test_a_header_wrapped_in_quotes_is_no_title(tmp_path):
    assert cells(read_text(tmp_path, '"a,""b"""\n1,2\n3,4\n')) == {"a": ["1", "3"], "b": ["2", "4"]}
    assert list(read_text(tmp_path, '"Sales, Leeds"\na,b\n1,2\n3,4\n')) == ["a", "b"]


@pytest.mark.parametrize("between", ["", "3,c,z\n"])
def test_a_stray_quote_does_not_swallow_rows(tmp_path, between):
    with pytest.raises(InputError, match="line 3, opens a quote"):
        read_text(tmp_path, f'n,name,note\n1,a,x\n2,"b,y\n{between}4,"d e",w\n')
    assert len(read_text(tmp_path, 'n,name,note\n1,"5 Elm St,\nThorpe,\nKent",x\n')) == 1


def test_archives_and_sheets_that_would_fill_the_memory_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "PACKING_ALLOWANCE", 100_000)
    text = b"a,b\n" + b"1,2\n" * 100_000
    (tmp_path / "t.csv.gz").write_bytes(gzip.compress(text))
    with zipfile.ZipFile(tmp_path / "t.csv.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("t.csv", text)
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(tmp_path / "t.xlsx")
    monkeypatch.setattr(limits, "MAX_CELLS", 10)
    (tmp_path / "t.csv").write_bytes(text[:100])
    pd.DataFrame({"a": range(11)}).to_parquet(tmp_path / "t.parquet")
    for path in tmp_path.iterdir():
        with pytest.raises(LimitError, match="200 times" if "csv." in path.name else "cells"):
            read_table(path)


def test_written_text_stays_text(tmp_path):
    table = pd.DataFrame({"=a": pd.Categorical(["=1+1", "-4"]), "b": [-1.5, 2], "c": ["@x", "é"]})
    write_csv(table, tmp_path / "t.csv")
    written = (tmp_path / "t.csv").read_text("utf-8-sig").split()
    assert written == ["'=a,b,c", "'=1+1,-1.5,'@x", "-4,2.0,é"]
