"""What real QGIS makes of the files."""

import json
import os
import re
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import geoposs
from geoposs.display.geopackage import write_answer, write_tables

pytestmark = pytest.mark.qgis

SYSTEM_PYTHON = "/usr/bin/python3"
FIND_QGIS = "import importlib.util, sys; sys.exit(not importlib.util.find_spec('qgis'))"
OFFSCREEN = {"env": os.environ | {"QT_QPA_PLATFORM": "offscreen"}, "text": True}
AWKWARD = """<b>"'&amp;[% 1+1 %]"""


@pytest.fixture(scope="module")
def probe():
    absent = not Path(SYSTEM_PYTHON).exists() or subprocess.call([SYSTEM_PYTHON, "-c", FIND_QGIS])
    if absent:
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up("QGIS is not installed: apt-get install python3-qgis")
    return [SYSTEM_PYTHON, "-I", Path(__file__).with_name("qgis_probe.py")]


@pytest.fixture(scope="module")
def in_qgis(probe, tmp_path_factory):
    """The layers and the project of the file that `write` makes, once it has been moved."""

    def opened(write):
        write((folder := tmp_path_factory.mktemp("qgis")) / "value.gpkg")
        folder = folder.rename(folder.with_name(f"moved {folder.name}"))
        command = [*probe, folder / "value.gpkg", folder]
        done = subprocess.run(command, capture_output=True, timeout=120, **OFFSCREEN)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    return opened


@pytest.fixture(scope="module")
def layers(in_qgis, tables, valuation):
    """With a reason of an awkward name, and some streets of unknown range."""
    streets = valuation.streets.assign(leading_reason=AWKWARD)
    streets["upper_money"] = streets["upper_money"].mask(np.arange(len(streets)) < 60)
    streets["fronted"] = True
    return in_qgis(lambda path: write_tables(replace(tables, streets=streets), path))["layers"]


def drawn(layer):
    return [entry["label"] for entry in layer["legend"] if entry["pixels"] > 0]


def test_every_layer_opens_with_all_its_rows(layers, tables):
    assert all(layer["valid"] for layer in layers.values())
    for name in ("streets", "streets_uncertainty", "streets_drivers", "streets_clusters", "shap"):
        assert layers[name]["rows"] == len(tables.streets)
    assert layers["sales"]["rows"] == len(tables.sales)


@pytest.mark.parametrize(
    ("name", "entries"), [("streets", 7), ("streets_uncertainty", 6), ("sales", 5)]
)
def test_every_range_of_the_legend_is_drawn(layers, name, entries):
    assert layers[name]["renderer"] == "graduatedSymbol"
    assert len(drawn(layers[name])) == entries


def test_unknown_values_are_drawn_too(layers):
    assert drawn(layers["streets_uncertainty"])[-1] == "Unknown"


def test_categories_are_drawn_and_their_names_stay_text(layers):
    assert drawn(layers["streets_drivers"]) == [AWKWARD]
    assert {"Area dearer than predicted", "No cluster"} <= set(drawn(layers["streets_clusters"]))


def test_fields_have_readable_aliases(layers):
    aliases = layers["streets"]["aliases"]
    assert aliases["fabric_height"] == "Building height (m)"
    assert aliases["pi_07"] == "Possibility of class 7"
    assert aliases["upper_money"] == "Value, upper bound"
    assert layers["shap"]["aliases"]["fabric_height"] == "Building height"


@pytest.fixture(scope="module")
def awkward(valuation):
    """A valuation whose words are all awkward, and whose second segment has no homes."""
    streets = valuation.streets.copy()
    streets.loc[0, ["name", "fronted"]] = AWKWARD, True
    streets.loc[1, "fronted"] = False
    return replace(
        valuation,
        streets=streets,
        summary=valuation.summary | {"currency": AWKWARD},
        parameters=valuation.parameters | {"sources": [AWKWARD]},
    )


@pytest.fixture(scope="module")
def valued(in_qgis, awkward, town, halves):
    """In longitude and latitude, with homes and two districts."""
    areas = halves({"ward": [AWKWARD, "East"]})
    homes = town.sales.head(20).assign(colour="red", address=[f"{k} {AWKWARD}" for k in range(20)])
    return in_qgis(lambda path: awkward.to_gpkg(path, crs=4326, homes=homes, areas=areas))


def holds(label, value):
    """Whether a label such as "1,200 to 1,300" or "Below -2%" is true of a value."""
    text = label.removesuffix(AWKWARD).replace(",", "").replace("\N{MINUS SIGN}", "-")
    ends = [float(each) for each in re.findall(r"-?[\d.]+", text)]
    if text.startswith(("Up to", "Below")):
        return value <= ends[0]
    return value > ends[0] if text.startswith(("Over", "Above")) else ends[0] <= value <= ends[1]


@pytest.mark.parametrize(
    ("name", "formula"),
    [
        ("streets", "value_money"),
        ("streets_uncertainty", "100 * (upper_money - lower_money) / 2 / value_money"),
        ("streets_change", "yearly_change"),
    ],
)
def test_each_street_is_drawn_under_a_label_that_is_true_of_it(valued, awkward, name, formula):
    streets, labels = awkward.streets, np.array(valued["layers"][name]["labels"])
    has_homes = streets["fronted"].to_numpy()
    assert all(map(holds, labels[has_homes], streets.eval(formula)[has_homes]))
    assert len(drawn(valued["layers"][name])) > 3


def test_the_maps_of_support_and_drivers_show_the_sales_and_the_largest_reason(valued, awkward):
    layers, streets = valued["layers"], awkward.streets
    support = np.array(layers["streets_support"]["labels"])
    assert ((support == "No sale") == streets.eval("fronted and own_sales == 0")).all()
    parts = awkward.reasons().drop(columns=["typical", "location", "value"])
    street = parts[streets["fronted"]].min(axis=1).idxmin()
    label = f"{parts.loc[street].idxmin().capitalize()}: lowers value"
    assert layers["streets_drivers"]["labels"][street] == label


def test_a_segment_without_homes_has_no_price_on_any_map_or_tip(valued, awkward):
    maps = [layer for name, layer in valued["layers"].items() if name.startswith("streets")]
    assert len(maps) == 6
    for layer in maps:
        assert ((np.array(layer["labels"]) == "No homes") != awkward.streets["fronted"]).all()
        assert layer["tips"][1].splitlines()[1:] == ["No homes here, so no price"]


def test_the_legend_and_the_tips_give_money_and_keep_text_as_text(valued, awkward, town):
    layers, street = valued["layers"], awkward.streets.loc[0]
    value, lower, upper = (f"{street[f'{n}_money']:.3g}" for n in ("value", "lower", "upper"))
    assert layers["streets"]["tips"][0].splitlines()[:4] == [
        AWKWARD,
        f"Typical price: {float(value):,.0f} {AWKWARD}",
        f"90% range: {float(lower):,.0f} to {float(upper):,.0f} {AWKWARD}",
        f"Flat of 60 m² (built 1970), on {awkward.date.day} December 2024",
    ]
    assert all(label.endswith(AWKWARD) for label in drawn(layers["streets"])[:-1])
    home = float(f"{awkward.homes(town.sales.head(1))['value'].item():.3g}")
    assert layers["homes"]["tips"][0].startswith(f"0 {AWKWARD}\nValue: {home:,.0f} ")
    assert layers["areas"]["tips"][0].startswith(f"{AWKWARD}\nTypical price: ")
    assert len(drawn(layers["areas"])) == 2


def test_every_layer_credits_the_sources(valued):
    ours = [layer for name, layer in valued["layers"].items() if not name.startswith("geoposs_")]
    assert {tuple(layer["rights"]) for layer in ours} == {(f"Simulated data. Sources: {AWKWARD}",)}
    assert "Sources: <b>" in valued["project"]["credits"]
    assert "[%" not in valued["project"]["credits"]


def test_the_project_shows_degrees_in_proportion_with_the_value_on_top(valued, town):
    project = valued["project"]
    assert valued["layers"]["streets"]["crs"] == "EPSG:4326"
    assert project["crs"] == town.streets.estimate_utm_crs().to_string()
    assert all(layer["valid"] for layer in project["layers"])
    shown = {layer["name"]: layer["renderer"] for layer in project["layers"] if layer["shown"]}
    assert shown == {"Homes": "graduatedSymbol", "Value": "graduatedSymbol"}


def test_an_answer_of_its_own_opens_styled(in_qgis, valuation):
    answer = valuation.under(valuation.summary["typical_value"])
    layer = in_qgis(lambda path: write_answer(answer, valuation, path))["layers"]["value"]
    assert layer["labels"] == [f"{verdict.capitalize()} under" for verdict in answer["verdict"]]


def test_the_zones_of_an_impact_open_coloured_by_their_verdicts(in_qgis, valuation, town):
    station = town.sales.dissolve().centroid
    answer = valuation.impact(station, "2022-06-30", within=250, by="distance", placebos=9)
    layer = in_qgis(lambda path: write_answer(answer, valuation, path))["layers"]["value"]
    assert layer["labels"] == [verdict.capitalize() for verdict in answer["verdict"]]


def test_a_file_is_replaced_while_qgis_shows_it_but_not_while_it_edits(probe, town, tmp_path):
    path, pipes = tmp_path / "value.gpkg", {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    town.streets.head(30).poss.to_gpkg(path)

    def after(command, rows):
        with subprocess.Popen([*probe, path], **pipes, **OFFSCREEN) as qgis:
            print(command, file=qgis.stdin, flush=True)
            assert int(qgis.stdout.readline()) > 0
            town.streets.head(rows).poss.to_gpkg(path)

    after("view", 20)
    with pytest.raises(geoposs.OutputError, match="another program is editing it"):
        after("edit", 10)
    assert len(geoposs.read_gpkg(path).streets) == 20


def test_legends_tips_and_names_are_in_the_language_that_was_asked(in_qgis, valuation):
    streets = valuation.streets.assign(fronted=True, leading_reason="building height")
    french = replace(valuation, streets=streets)
    layer = in_qgis(lambda path: french.to_gpkg(path, language="fr"))["layers"]["streets"]
    assert layer["aliases"]["fabric_height"] == "Hauteur du bâti (m)"
    assert drawn(layer)[-1].startswith("Plus de ")
    tip = " ".join(layer["tips"][0].split())
    assert "Prix typique : " in tip and "Raison principale : hauteur du bâti" in tip
