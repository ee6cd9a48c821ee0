import numpy as np
import pytest

from geoposs.sales.addresses.names import NameIndex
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
