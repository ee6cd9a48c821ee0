from dataclasses import replace

import numpy as np
import pandas as pd
import pyogrio
import pytest
from sklearn.linear_model import Ridge

import geoposs
from geoposs.display.geopackage import write_tables


@pytest.fixture
def path(tmp_path):
    return tmp_path / "value.gpkg"


def test_the_steps_tables_come_back_as_they_were_written(tables, path):
    write_tables(tables, path, columns=list(tables.sales))
    back = geoposs.read_gpkg(path)
    for name in ("streets", "sales", "shap"):
        pd.testing.assert_frame_equal(getattr(back, name), getattr(tables, name), check_exact=True)
        assert getattr(back, name).attrs == getattr(tables, name).attrs
    assert (back.streets.crs, back.sales.crs) == (tables.streets.crs, tables.sales.crs)
    assert (back.summary, back.parameters) == (tables.summary, tables.parameters)
    again = back.streets.poss.predict(back.model)
    np.testing.assert_allclose(again["predicted"], tables.streets["predicted"])


def test_the_dictionary_describes_every_metric(tables, path):
    write_tables(tables, path)
    metrics = pyogrio.read_dataframe(path, layer="metrics").set_index("metric")
    assert set(metrics.index) == set(tables.model.features)
    assert list(metrics.loc["fabric_height", ["label", "unit"]]) == ["Building height", "m"]
    assert metrics["effect"].idxmax() == tables.summary["importance"][0]["metric"]


def test_every_stage_can_be_written(town, attached, path):
    for streets in (town.streets, attached):
        streets.poss.to_gpkg(path)
        back = geoposs.read_gpkg(path)
        pd.testing.assert_frame_equal(back.streets, streets)
        assert (back.model, back.sales, back.shap) == (None, None, None)


def test_a_model_adds_its_predictions_and_their_shap_values(attached, model, path):
    attached.poss.to_gpkg(path, model=model)
    back = geoposs.read_gpkg(path)
    total = back.shap.sum(axis=1) + back.summary["shap_baseline"]
    np.testing.assert_allclose(total, back.streets["predicted"], atol=1e-3)


class Homemade(Ridge):
    """A learner whose class no file can be trusted to name."""


def test_a_model_that_cannot_be_stored_is_known_before_training_and_left_out(
    attached, tables, path
):
    with pytest.warns(geoposs.GeopossWarning, match="can be used, but not saved"):
        model = attached.fillna(dict.fromkeys(tables.model.features, 0)).poss.fit(
            estimator=Homemade()
        )
    with pytest.warns(geoposs.GeopossWarning, match="without its model"):
        write_tables(replace(tables, model=model), path)
    back = geoposs.read_gpkg(path)
    assert back.model is None
    assert back.shap.shape == tables.shap.shape


def test_a_valuation_shows_its_figures_as_text(valuation):
    shown = replace(valuation, summary=valuation.summary | {"currency": "<script>"})
    assert f"{valuation.summary['rmsd']:.2f} classes" in repr(shown)
    assert "&lt;script&gt;" in shown._repr_html_()


@pytest.mark.parametrize("crs", ["EPSG:4326", 3857, "utm"])
def test_a_file_in_another_crs_gives_the_same_answers(valuation, town, path, crs):
    valuation.to_gpkg(path, crs=crs)
    back, homes = geoposs.read_gpkg(path), town.sales.head(40)
    expected = town.streets.estimate_utm_crs() if crs == "utm" else crs
    assert back.streets.crs == back.sales.crs == expected
    assert expected == pyogrio.read_dataframe(path, layer="streets_uncertainty").crs
    for ask in (
        lambda found: found.homes(homes),
        lambda found: found.comparables(homes),
        lambda found: found.under(300_000, home={"area": 80}),
        lambda found: found.summarise(),
        lambda found: found.change("2021-06-30"),
        lambda found: found.index(period="year"),
        lambda found: found.drivers(),
    ):
        before, after = (ask(found).select_dtypes("number") for found in (valuation, back))
        pd.testing.assert_frame_equal(after, before, rtol=1e-4)


@pytest.mark.parametrize(
    ("crs", "message"),
    [("EPSG:3414", "not meant for"), (4978, "not meant for"), ("Lambert?", "no coordinate system")],
)
def test_a_crs_that_would_change_the_answers_is_refused(valuation, path, crs, message):
    with pytest.raises(geoposs.InputError, match=message):
        valuation.to_gpkg(path, crs=crs)
    assert not path.exists()
