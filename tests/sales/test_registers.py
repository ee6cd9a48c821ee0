import re

import pandas as pd
import pytest

from geoposs.errors import InputError
from geoposs.sales import read_sales, status

pytestmark = pytest.mark.filterwarnings("ignore::geoposs.errors.GeopossWarning")

NO_DWELLING, NOT_MARKET = status.NO_DWELLING.text, status.NOT_MARKET.text
SEVERAL = "one price for several dwellings"
FLAT, HOUSE, CELLAR = {}, {"type_local": "Maison"}, {"type_local": "Dépendance"}
SHOP = {"type_local": "Local industriel. commercial ou assimilé"}
LAND = {"type_local": None, "nature_culture": "prés"}
NEIGHBOUR = {"id_mutation": "2024-0", "valeur_fonciere": 111_000}
ROW = {
    "id_mutation": "2024-1",
    "date_mutation": "2024-05-02",
    "nature_mutation": "Vente",
    "valeur_fonciere": 300_000,
    "type_local": "Appartement",
    "surface_reelle_bati": 50,
    "nature_culture": None,
    "longitude": 4.8,
    "latitude": 45.7,
}


def geo_dvf(*changes):
    return read_sales(pd.DataFrame([ROW | change for change in changes]))


@pytest.mark.parametrize(
    "deed",
    [
        [CELLAR, CELLAR, FLAT],
        [HOUSE | {"nature_culture": "sols"}, HOUSE | {"nature_culture": "jardins"}, LAND],
        [{"nature_mutation": "Vente en l'état futur d'achèvement"}],
    ],
)
def test_a_dwelling_with_its_annexes_is_one_sale(deed):
    sales = geo_dvf(*deed)
    assert sales[["price", "area"]].to_numpy().tolist() == [[300_000, 50]]
    assert sales.attrs["read"]["merged"] == len(deed) - 1


@pytest.mark.parametrize(
    ("deed", "reason"),
    [
        ([FLAT, {"surface_reelle_bati": 20}, CELLAR], SEVERAL),
        ([FLAT, FLAT], SEVERAL),
        ([HOUSE | {"nature_culture": use} for use in ("sols", "sols", "prés", "prés")], SEVERAL),
        ([FLAT, SHOP], "one price for a dwelling and business premises"),
        ([CELLAR, LAND], NO_DWELLING),
        ([{"nature_mutation": "Echange"}], NOT_MARKET),
        ([{"valeur_fonciere": 1}], "token price (under 1,000)"),
        ([FLAT, CELLAR | {"latitude": 45.71}], "parts of the sale lie over 500 m apart"),
        ([{"latitude": None}, CELLAR], "no location"),
    ],
)
def test_other_deeds_are_set_aside_whole(deed, reason):
    sales = geo_dvf(NEIGHBOUR, *deed)
    assert sales["price"].tolist() == [111_000]
    assert sales.attrs["read"]["set_aside"] == {reason: len(deed)}


def test_annexes_are_still_known_when_sales_are_typed_by_rooms():
    rows = pd.DataFrame([ROW | {"rooms": 2}, ROW | CELLAR | {"rooms": 0}])
    assert read_sales(rows, dwelling_type="rooms")["dwelling_type"].tolist() == ["2"]


def test_a_deed_that_returns_later_in_the_file_counts_once():
    sales = geo_dvf(FLAT, CELLAR, NEIGHBOUR, FLAT, CELLAR)
    assert sales["price"].tolist() == [300_000, 111_000]
    assert sales.attrs["read"]["set_aside"] == {"duplicate row": 2}


def test_raw_dvf_is_placed_on_the_cadastre(tmp_path):
    (tmp_path / "dvf.txt").write_text(
        "Date mutation|Nature mutation|Valeur fonciere|Code departement|Code commune|"
        "Prefixe de section|Section|No plan|Type local|Surface reelle bati\n"
        "07/01/2025|Vente|185000,00|06|88||B|815|Appartement|40\n"
        "07/01/2025|Vente|185000,00|06|88||B|815|Dépendance|0\n"
        "07/01/2025|Vente|99000,50|2A|4|12|AD|7|Maison|80\n"
        "07/01/2025|Vente|185000,00|971|105||AD|7|Maison|90\n",
        encoding="utf-8",
    )
    with pytest.raises(InputError, match=r"no coordinates.*parcels"):
        read_sales(tmp_path / "dvf.txt")
    ids = ["060880000B0815", "2A004012AD0007", "97105000AD0007"]
    parcels = pd.DataFrame({"id": ids, "lon": [7.2, 8.7, -61.7], "lat": [43.7, 41.9, 16.0]})
    sales = read_sales(tmp_path / "dvf.txt", locations=parcels)
    assert sales["price"].tolist() == [185_000, 99_000.5, 185_000]
    assert sales.geometry.x.tolist() == [7.2, 8.7, -61.7]
    assert set(sales["date"]) == {pd.Timestamp("2025-01-07")}
    assert "DGFiP, up to 2025-01-07" in sales.attrs["read"]["source"]


EXPORT_HEADER = (
    "unique_id,price_paid,deed_date,postcode,property_type,new_build,estate_type,saon,paon,"
    "street,locality,town,district,county,transaction_category,linked_data_uri\n"
)


@pytest.mark.parametrize(
    ("header", "braces"), [("", "{%s}"), ("Sales\n\n", "{%s}"), ("", "%s"), (EXPORT_HEADER, "%s")]
)
def test_price_paid_in_bulk_and_as_exported(tmp_path, header, braces):
    lines = [
        f"{braces % f'0000000{n}-0000-0000-0000-000000000000'},{n}00000,2022-02-25 00:00,ZZ1 1AA,"
        f"{kind},N,F,,{n},HIGH ST,,TOWN,DISTRICT,COUNTY,{category},A\n"
        for n, (kind, category) in enumerate(["TA", "FA", "OB", "DB"], start=1)
    ]
    (tmp_path / "pp.csv").write_text(header + "".join(lines))
    (tmp_path / "codes.csv").write_text("pcd,lat,long\nZZ11AA,54.97,-1.61\nZZ9,99.999999,0\n")
    bare = read_sales(tmp_path / "pp.csv")
    assert bare["street"].tolist() == ["HIGH ST"] * 2 and bare.geometry.isna().all()
    sales = read_sales(tmp_path / "pp.csv", locations=tmp_path / "codes.csv")
    assert sales["price"].tolist() == [100_000, 200_000]
    assert sales["dwelling_type"].tolist() == ["Terraced", "Flat"]
    assert sales.attrs["read"]["set_aside"] == {NO_DWELLING: 1, NOT_MARKET: 1}


def test_real_dvf_agrees_with_a_plain_selection(real_data):
    path = real_data / "paris" / "geodvf_2025h1.parquet"
    rows = pd.read_parquet(path)
    shops = rows.loc[rows["type_local"] == SHOP["type_local"], "id_mutation"]
    homes = rows[rows["type_local"].isin(["Maison", "Appartement"])]
    homes = homes.drop_duplicates("id_mutation", keep=False)
    homes = homes[homes["nature_mutation"].str.startswith("Vente")]
    homes = homes[(homes["valeur_fonciere"] >= 1000) & ~homes["id_mutation"].isin(shops)]

    sales = read_sales(path)
    assert sales["sale_id"].tolist() == homes["id_mutation"].tolist()
    read = sales.attrs["read"]
    assert read["sales"] + read["merged"] + sum(read["set_aside"].values()) == len(rows)


def test_real_duplicates_and_shared_prices_are_counted(real_data):
    set_aside = read_sales(real_data / "paris" / "sales.parquet").attrs["read"]["set_aside"]
    assert (set_aside["duplicate row"], set_aside[SEVERAL]) == (54_231, 5_354)


def price_paid(path, *records):
    path.write_text(
        "".join(
            f'"{{0000000{n}-0000-0000-0000-000000000000}}",{price},2022-02-25 00:00,ZZ1 1AA,'
            f"T,N,F,{n},,HIGH ST,,TOWN,DISTRICT,COUNTY,{category},{status}\n"
            for n, price, category, status in records
        )
    )
    return path


@pytest.mark.parametrize("order", [1, -1])
def test_a_monthly_file_changes_and_deletes_earlier_records(tmp_path, order):
    year = price_paid(tmp_path / "year.csv", *((n, n * 100_000, "A", "A") for n in range(1, 5)))
    changes = [(1, 150_000, "A", "C"), (2, 200_000, "A", "D"), (3, 300_000, "B", "C")]
    month = price_paid(tmp_path / "month.csv", *changes)
    (tmp_path / "codepo" / "Data").mkdir(parents=True)
    for area, east in (("ZZ", 424_000), ("ZY", 0)):
        row = f'"{area}1 1AA",10,{east},564000,"E92000001","","","","E08000021","E05011456"\n'
        (tmp_path / "codepo" / "Data" / f"{area}.csv").write_text(row)
    sales = read_sales([year, month][::order], locations=tmp_path / "codepo")
    assert sorted(sales["price"]) == [150_000, 400_000]
    assert (sales.crs, set(sales.geometry.x)) == (27700, {424_000})
    read = sales.attrs["read"]
    assert read["set_aside"] == {
        "deleted from the register": 2,
        "changed by a later record": 2,
        NOT_MARKET: 1,
    }
    assert read["currency"] == "GBP"
    for owner in ("HM Land Registry", "OS", "Royal Mail", "National Statistics"):
        assert re.search(rf"Contains {owner} data © [\w ]+ database right 20\d\d", read["source"])


def test_price_paid_needs_no_postcode():
    rows = {"Property Type": list("DOF"), "Duration": "F", "PPDCategory Type": list("AAB")}
    sales = read_sales(pd.DataFrame(rows).assign(Price=9e4, year=2020, lon=-1.0, lat=52.0))
    assert sales["dwelling_type"].tolist() == ["Detached"]


def test_an_off_plan_sale_with_no_dwelling_has_its_own_reason():
    off_plan = ROW | {"nature_mutation": "Vente en l'état futur d'achèvement", "type_local": None}
    rows = pd.DataFrame([ROW | NEIGHBOUR, off_plan, off_plan])
    assert read_sales(rows).attrs["read"]["screens"] == {
        "sold off plan, with no dwelling on record yet": "off-plan"
    }
    assert read_sales(rows, keep="off-plan")["dwelling_type"].tolist() == ["Appartement", "unknown"]
