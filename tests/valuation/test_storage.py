from dataclasses import replace

import numpy as np
import pandas as pd
import pyogrio
import pytest
from sklearn.linear_model import Ridge

import geoposs
from geoposs.valuation.outputs.geopackage import write_gpkg


@pytest.fixture
def path(tmp_path):
    return tmp_path / "value.gpkg"


def test_a_result_comes_back_as_it_was_written(result, path):
    write_gpkg(result, path)
    back = geoposs.read_gpkg(path)
    for name in ("streets", "sales", "shap"):
        pd.testing.assert_frame_equal(getattr(back, name), getattr(result, name), check_exact=True)
        assert getattr(back, name).attrs == getattr(result, name).attrs
    assert (back.streets.crs, back.sales.crs) == (result.streets.crs, result.sales.crs)
    assert (back.summary, back.parameters) == (result.summary, result.parameters)
    again = back.streets.poss.predict(back.model)
    np.testing.assert_allclose(again["upper"], result.streets["upper"])


def test_the_dictionary_describes_every_metric(result, path):
    write_gpkg(result, path)
    metrics = pyogrio.read_dataframe(path, layer="metrics").set_index("metric")
    assert set(metrics.index) == set(result.model.features)
    assert list(metrics.loc["fabric_height", ["label", "unit"]]) == ["Building height", "m"]
    assert metrics["effect"].idxmax() == result.summary["drivers"][0]["metric"]


def test_every_stage_can_be_written(town, attached, path):
    for streets in (town.streets, attached):
        streets.poss.to_gpkg(path)
        back = geoposs.read_gpkg(path)
        pd.testing.assert_frame_equal(back.streets, streets)
        assert (back.model, back.sales, back.shap) == (None, None, None)


def test_money_is_of_the_chosen_year_and_type(town, attached, model, result, path):
    attached.poss.to_gpkg(path, model=model, sales=town.sales, year=2021, dwelling_type="house")
    back = geoposs.read_gpkg(path)
    expected = result.streets.poss.in_money(town.sales, year=2021, dwelling_type="house")
    np.testing.assert_allclose(back.streets["value_money"], expected["value_money"])
    assert back.parameters["money"]["year"] == 2021
    total = back.shap.sum(axis=1) + back.summary["shap_baseline"]
    np.testing.assert_allclose(total, back.streets["predicted"], atol=1e-3)


class Homemade(Ridge):
    """A learner whose class no file can be trusted to name."""


def test_a_model_that_cannot_be_stored_is_known_before_training_and_left_out(
    attached, result, path
):
    with pytest.warns(geoposs.GeopossWarning, match="can be used, but not saved"):
        model = attached.fillna(dict.fromkeys(result.model.features, 0)).poss.fit(
            estimator=Homemade()
        )
    with pytest.warns(geoposs.GeopossWarning, match="without its model"):
        write_gpkg(replace(result, model=model), path)
    back = geoposs.read_gpkg(path)
    assert back.model is None
    assert back.shap.shape == result.shap.shape


def test_a_result_shows_its_figures_as_text(result):
    drivers = [result.summary["drivers"][0] | {"label": "<script>"}]
    shown = replace(result, summary=result.summary | {"drivers": drivers})
    assert f"{result.summary['rmsd']:.2f} classes" in repr(shown)
    assert "&lt;script&gt;" in shown._repr_html_()
    assert f"{len(result.streets)}" in repr(geoposs.Result(result.streets))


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
