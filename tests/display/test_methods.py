"""The paragraph of methods and the summary say what this fit did, and nothing else."""

import gzip
from dataclasses import replace
from pathlib import Path

import pytest

import geoposs

STORED = Path(__file__).parents[1] / "released" / "0.3.0"


@pytest.fixture
def stored(tmp_path):
    """Valuations whose parts are known, since they were recorded with them."""

    def read(name):
        path = tmp_path / f"{name}.gpkg"
        path.write_bytes(gzip.decompress((STORED / f"{name}-v3.gpkg.gz").read_bytes()))
        found = geoposs.read_gpkg(path)
        versions = {"versions": {"geoposs": geoposs.__version__}}
        return replace(found, parameters=found.parameters | versions)

    return read


def test_a_part_is_named_only_where_it_was_fitted(stored):
    whole, bare = stored("points").methods(), stored("bare").methods()
    for part in ("boosted trees", "their building", "assessed value", "at their address", "floor"):
        assert part in whole and part not in bare


def test_sales_without_a_point_are_not_said_to_lie_near_a_street(stored):
    text = stored("addresses").methods()
    assert "125 by their zone alone" in text and "within 50 m" not in text


def test_the_papers_method_is_named_with_this_fits_figures(valuation):
    text, summary = valuation.methods(), valuation.summary
    for words in ("Tettamanzi", "possibility distribution", "possibilistic loss", "SHAP"):
        assert words in text
    assert f"{summary['rmsd']:.2f} classes" in text and f"p = {summary['moran_p']:.3f}" in text


def test_a_given_models_error_is_not_passed_off_as_this_towns(valuation):
    town = geoposs.simulate_town(size=200, sales=100)
    given = town.streets.poss.value(town.sales, model=valuation.model, **town.layers)
    assert "where the model was trained" in " ".join(repr(given).split())
    assert "where the model was trained" not in " ".join(repr(valuation).split())
    assert "was not trained again" in given.methods()
    assert "held-out blocks" not in given.methods() and "Moran" not in given.methods()
