import pandas as pd
import pytest

from geoposs.errors import GeopossWarning
from geoposs.sales import read_homes, read_sales


def test_sales_keep_their_other_columns_as_traits(tmp_path):
    (tmp_path / "s.csv").write_text(
        "date,Price (€),rooms,garden,commune,year,status,lon,lat\n"
        "2021-03-05,250000,3,12.5,06088,1930,sold,2.1,48.1\n"
        "2022-11-25,310000,4,n/a,69001,1975,sold,2.2,48.1\n"
    )
    sales = read_sales(tmp_path / "s.csv")
    assert sales.drop(columns=["geometry", "garden"]).to_dict("list") == {
        "price": [250_000, 310_000],
        "year": [2021, 2022],
        "date": [pd.Timestamp("2021-03-05"), pd.Timestamp("2022-11-25")],
        "rooms": [3, 4],
        "commune": ["06088", "69001"],
        "year_in_file": [1930, 1975],
        "status_in_file": ["sold", "sold"],
        "town": ["06088", "69001"],
    }
    assert sales["garden"].fillna(-1).tolist() == [12.5, -1]
    assert sales.attrs["read"]["currency"] == "EUR"


def test_homes_keep_every_row_and_column(tmp_path):
    (tmp_path / "h.csv").write_text(
        "ref;Type;Floor area;rooms;lon;lat\n01;FLAT;45,5;2;2,1;48,1\n02;barn;;3;;\n02;barn;;3;;\n"
    )
    homes = read_homes(tmp_path / "h.csv")
    assert homes["dwelling_type"].tolist() == ["FLAT", "barn", "barn"]
    assert homes["area"].fillna(0).tolist() == [45.5, 0, 0]
    assert homes.geometry.isna().tolist() == [False, True, True]
    assert homes[["ref", "rooms"]].to_numpy().tolist() == [["01", 2], ["02", 3], ["02", 3]]
    assert {"Type", "Floor area", "lon", "lat"} < set(homes)


HOMES = [
    "address,type,area,rooms,lon,lat",
    "1 Mill Lane,flat,500,2,2.1,8.1",
    "Mean Street,,700,3,2.2,8.2",
    "3 Mill Lane,house,900,4,,",
]


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ([*HOMES, "Total,,2100,9,,"], "line 5, which holds totals"),
        ([*HOMES, "Total,,2100,9,4.3,16.3", "Source: our survey"], "line 5.*totals.*line 6.*note"),
        ([*HOMES[:2], "Subtotal,,500,2,,", *HOMES[2:]], "line 3, which holds totals"),
        ([HOMES[0], ",,m²,count,deg,deg", *HOMES[1:]], "line 2, which holds units"),
    ],
)
def test_units_totals_and_notes_are_no_homes(tmp_path, lines, message):
    (tmp_path / "clean.csv").write_text("\n".join(HOMES), encoding="utf-8")
    (tmp_path / "saved.csv").write_text("\n".join(lines), encoding="utf-8")
    clean = read_homes(tmp_path / "clean.csv", area_unit="m2")
    with pytest.warns(GeopossWarning, match=message):
        saved = read_homes(tmp_path / "saved.csv", area_unit="m2")
    assert clean["rooms"].tolist() == [2, 3, 4]
    pd.testing.assert_frame_equal(saved, clean)


def test_a_row_of_units_gives_the_unit_of_the_areas(tmp_path):
    (tmp_path / "h.csv").write_text("\n".join([HOMES[0], ",,sq ft,,,", *HOMES[1:]]))
    with pytest.warns(GeopossWarning, match="holds units"):
        assert read_homes(tmp_path / "h.csv")["area"].round().tolist() == [46, 65, 84]
