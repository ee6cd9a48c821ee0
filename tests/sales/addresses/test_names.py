import numpy as np
import pytest

from geoposs.sales.addresses.names import NEAR, NameIndex
from geoposs.sales.addresses.numbers import normal_number
from geoposs.sales.addresses.splitting import split_addresses, split_many

MAP = NameIndex(
    [
        *("Avenue des Champs-Élysées", "Boulevard du Général Louis Delfino", "Rue Saint-Honoré"),
        *("Hauptstraße", "Mühlenweg", "Calle de Alcalá", "Via Giuseppe Garibaldi", "Prinsengracht"),
        *("Mill Road", "Mill Lane", "Hill Road", "St John's Wood Road", "Elmwood Avenue"),
        *("5th Avenue", "North Main Street", "South Main Street", "Upper Richmond Road"),
        *("Ang Mo Kio Avenue 3", "Ang Mo Kio Avenue 10", "Bukit Batok East Avenue 3"),
        *("улица Ленина", "中山路", "Storgatan", "Ashby St NW", "Corniche Fleurie"),
    ]
)


def matched(name):
    match = MAP.match(name)
    return [] if match.is_a_guess else sorted(MAP.names[street] for street in match.streets)


@pytest.mark.parametrize(
    ("written", "street"),
    [
        ("AV DES CHAMPS ELYSEES", "Avenue des Champs-Élysées"),
        ("Champs-Elysées (avenue des)", "Avenue des Champs-Élysées"),
        ("BD GAL LOUIS DELFINO", "Boulevard du Général Louis Delfino"),
        ("rue st honore", "Rue Saint-Honoré"),
        ("Hauptstr.", "Hauptstraße"),
        ("Haupt Strasse", "Hauptstraße"),
        ("Muehlenweg", "Mühlenweg"),
        ("C/ ALCALA", "Calle de Alcalá"),
        ("Via G. Garibaldi", "Via Giuseppe Garibaldi"),
        ("ST JOHNS WOOD RD", "St John's Wood Road"),
        ("Elmwod Ave", "Elmwood Avenue"),
        ("Fifth Ave.", "5th Avenue"),
        ("N MAIN ST", "North Main Street"),
        ("BT BATOK EAST AVE 3", "Bukit Batok East Avenue 3"),
        ("ул. Ленина", "улица Ленина"),
        ("AV CORNICHE FLEURIE", "Corniche Fleurie"),
        ("Storg.", "Storgatan"),
        ("ASHBY STREET NORTHWEST", "Ashby St NW"),
    ],
)
def test_spellings_of_one_name(written, street):
    assert matched(written) == [street]


@pytest.mark.parametrize(
    "other",
    [
        *("Mill Close", "Till Road", "6th Avenue", "Ang Mo Kio Avenue 1", "East Main Street"),
        *("Richmond Road", "Lower Richmond Road", "Ashby St SE", "中山北路", "Road", ""),
    ],
)
def test_another_street_is_not_taken_for_a_slip(other):
    assert matched(other) == []


def test_a_name_that_fits_several_streets_keeps_them_all():
    assert matched("Mill") == ["Mill Lane", "Mill Road"]
    assert matched("Main St") == ["North Main Street", "South Main Street"]


@pytest.mark.parametrize(
    ("line", "parts"),
    [
        ("12 Mill Road", ("Mill Road", "12", "", "")),
        ("Flat 3, 12B Mill Rd, Leeds, LS1 4AP", ("Mill Rd", "12b", "LS1 4AP", "Leeds")),
        ("12 bis, rue Saint-Honoré, 75001 Paris", ("rue Saint-Honoré", "12b", "75001", "Paris")),
        ("Hauptstr. 3a, 53111 Bonn", ("Hauptstr.", "3a", "53111", "Bonn")),
        ("Calle de Alcalá, 20, Madrid", ("Calle de Alcalá", "20", "", "Madrid")),
        ("350 5th Ave Apt 4", ("5th Ave", "350", "", "")),
        ("BLK 230B ANG MO KIO AVE 10", ("ANG MO KIO AVE 10", "230b", "", "")),
        ("Ang Mo Kio Avenue 3", ("Ang Mo Kio Avenue 3", "", "", "")),
        ("7 N Main St Springfield 01101", ("N Main St", "7", "01101", "Springfield")),
        ("台北市中山路12號", ("中山路", "12", "", "台北市")),
    ],
)
def test_one_line_is_taken_apart(line, parts):
    ((street, number, *zones),) = split_addresses([line], MAP)
    assert (street, normal_number(number), *zones) == parts
    assert tuple(split_many(np.array([line], object), MAP).iloc[0]) == (street, number, *zones)


@pytest.mark.parametrize(
    "names",
    [
        ("Am Winkel", "Im Winkel"),
        ("Rue du Parc", "Rue Parc"),
        ("Rue Gilly", "Rue Jules Gilly"),
        ("Barweg", "Bärweg"),
        ("Center Street", "Centre Street"),
        ("Dix Street", "10th Street"),
        ("Quince Avenue", "15th Avenue"),
        ("Calle 26E Sur", "Calle 26 Sur"),
        ("Calle 42D", "Calle 42"),
        ("Parkway Drive", "Park Way Drive"),
        ("South Avenue", "Avenue S"),
        ("East 200 North", "North 200 East"),
    ],
)
def test_two_mapped_streets_never_merge(names):
    index = NameIndex(names)
    for name in names:
        assert [index.names[at] for at in index.match(name).streets] == [name]
        assert [index.names[at] for at in index.match(name.upper()).streets] in ([name], [*names])


@pytest.mark.parametrize(
    ("written", "street"),
    [
        ("DEER XING", "Deer Crossing"),
        ("Eagle Pt", "Eagle Point"),
        ("RT 9", "Route 9"),
        ("CR 12", "County Road 12"),
        ("Co Rd 12", "County Road 12"),
        ("Beaver Cr Rd", "Beaver Creek Road"),
        ("Oak Rdg Dr", "Oak Ridge Drive"),
        ("W 42D ST", "West 42nd Street"),
        ("RUE DU 18 JUIN", "Rue du Dix-Huit Juin"),
        ("Av. du 21 Août", "Avenue du Vingt-et-Un Août"),
        ("C/ 2 de Mayo", "Calle Dos de Mayo"),
        ("Via XXV Aprile", "Via Venticinque Aprile"),
        ("R. Anjos", "Rua dos Anjos"),
        ("1e Helmersstraat", "Eerste Helmersstraat"),
        ("2de Jan Steenstr.", "Tweede Jan Steenstraat"),
        ("八德路4段", "八德路四段"),
        ("中山12路", "中山十二路"),
        ("Calle 26 A", "Calle 26A"),
        ("KR 7B", "Carrera 7 B"),
        ("N 200 E", "North 200 East"),
        ("E ST N", "E Street North"),
    ],
)
def test_numbers_and_abbreviations_match_exactly(written, street):
    index = NameIndex([street, "Calle 26", "八德路", "County Road 2"])
    for line in (written, f"{written}, 15"):
        ((name, *_),) = split_addresses([line], index)
        match = index.match(name)
        assert [index.names[at] for at in match.streets] == [street] and match.cost < NEAR


@pytest.mark.parametrize(
    ("written", "street"),
    [
        ("N 200 E", "East 200 North"),
        ("South Avenue", "Avenue S"),
        ("South Street", "S Street"),
        ("Park Row", "Row Park"),
        ("Calle 26 A", "Calle 26"),
        ("八德路3段", "八德路四段"),
    ],
)
def test_the_same_words_can_name_another_street(written, street):
    assert not NameIndex([street]).match(written).streets


@pytest.mark.parametrize(
    ("line", "parts"),
    [
        ("Flat 2 Mill Road House, 12 Mill Lane", ("Mill Lane", "12")),
        ("2 Mill Road Mansions, 12 Mill Lane, Leeds", ("Mill Lane", "12")),
        ("Mill Road House, Mill Lane", ("Mill Lane", "")),
        ("Mill Road House, 12 Far Lane", ("Far Lane", "12")),
        ("Hill Road, 12 Mill Lane", ("Mill Lane", "12")),
        ("12 Mill Road, Hill Road", ("Mill Road", "12")),
    ],
)
def test_a_buildings_name_is_not_its_street(line, parts):
    assert tuple(split_many(np.array([line], object), MAP).iloc[0, :2]) == parts
