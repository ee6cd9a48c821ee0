import json
import os
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from geoposs.valuation.outputs.geopackage import write_gpkg

pytestmark = pytest.mark.qgis

SYSTEM_PYTHON = "/usr/bin/python3"
FIND_QGIS = "import importlib.util, sys; sys.exit(not importlib.util.find_spec('qgis'))"
AWKWARD = '<script>"&=1+1'


@pytest.fixture(scope="module")
def in_qgis(tmp_path_factory):
    """What QGIS makes of each layer of a result's GeoPackage."""
    absent = not Path(SYSTEM_PYTHON).exists() or subprocess.call([SYSTEM_PYTHON, "-c", FIND_QGIS])
    if absent:
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up("QGIS is not installed: apt-get install python3-qgis")

    def open_layers(result):
        folder = tmp_path_factory.mktemp("qgis")
        write_gpkg(result, folder / "value.gpkg")
        probe = Path(__file__).with_name("qgis_probe.py")
        done = subprocess.run(
            [SYSTEM_PYTHON, "-I", probe, folder / "value.gpkg", folder],
            env=os.environ | {"QT_QPA_PLATFORM": "offscreen"},
            capture_output=True,
            text=True,
            timeout=120,
        )
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)["layers"]

    return open_layers


@pytest.fixture(scope="module")
def layers(in_qgis, result):
    """With a driver of an awkward name, and some streets of unknown range."""
    streets = result.streets.replace({"driver": {result.streets["driver"].mode()[0]: AWKWARD}})
    streets["upper_money"] = streets["upper_money"].mask(np.arange(len(streets)) < 60)
    return in_qgis(replace(result, streets=streets))


def drawn(layer):
    return [entry["label"] for entry in layer["legend"] if entry["pixels"] > 0]


def test_every_layer_opens_with_all_its_rows(layers, result):
    assert all(layer["valid"] for layer in layers.values())
    for name in ("streets", "streets_uncertainty", "streets_drivers", "streets_clusters", "shap"):
        assert layers[name]["rows"] == len(result.streets)
    assert layers["sales"]["rows"] == len(result.sales)


@pytest.mark.parametrize(
    ("name", "entries"), [("streets", 7), ("streets_uncertainty", 6), ("sales", 5)]
)
def test_every_range_of_the_legend_is_drawn(layers, name, entries):
    assert layers[name]["renderer"] == "graduatedSymbol"
    assert len(drawn(layers[name])) == entries


def test_unknown_values_are_drawn_too(layers):
    assert drawn(layers["streets_uncertainty"])[-1] == "Unknown"


def test_categories_are_drawn_and_their_names_stay_text(layers):
    assert drawn(layers["streets_drivers"])[0] == AWKWARD
    assert {"Area dearer than predicted", "No cluster"} <= set(drawn(layers["streets_clusters"]))


def test_fields_have_readable_aliases(layers):
    aliases = layers["streets"]["aliases"]
    assert aliases["fabric_height"] == "Building height (m)"
    assert aliases["pi_07"] == "Possibility of class 7"
    assert "2024" in aliases["value_money"]
    assert layers["shap"]["aliases"]["fabric_height"] == "Building height"
