"""`partition` as a user meets it: in Python, the summary, the files and the command."""

import re
from dataclasses import replace

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import geoposs
from geoposs import GeopossWarning, InputError
from geoposs.cli import app
from geoposs.datasets.town import DRIVERS
from geoposs.valuation.questions import partition as question

BEYOND = "form beyond placebo"


def in_words(row):
    return f"{row['share']:.0%} ({row['low']:.0%} to {row['high']:.0%})"


def test_the_planted_form_beats_its_placebo_and_a_level_sets_the_ranges(valuation):
    found, narrow = valuation.partition(), valuation.partition(level=0.5)
    assert found.eval("low <= share <= high <= 1").all()
    assert found.loc[BEYOND, "low"] > 0.1
    assert narrow["share"].equals(found["share"]) and (narrow["low"] > found["low"]).all()
    assert found["moran_p"].isna().tolist() == [False, False, True, False, False]


def test_it_is_worked_out_once_when_first_asked_for_and_again_for_new_sales(
    attached, town, monkeypatch
):
    calls, real = [], question.partition_of
    monkeypatch.setattr(question, "partition_of", lambda *given: calls.append(1) or real(*given))
    first = attached.poss.value(town.sales[:1200])
    other = first.at(home={"area": 40})
    assert not calls
    found = first.partition()
    repr(first), other.partition(by="scale")
    assert len(calls) == 1
    found.loc["form", "share"] = 9
    assert other.partition().loc["form", "share"] < 1
    assert not first.update(town.sales).partition().equals(first.partition())
    assert len(calls) == 2


def test_the_order_of_rows_and_the_crs_do_not_change_it(attached, town, valuation):
    streets = attached.sample(frac=1, random_state=0).to_crs(4326)
    sales = town.sales.sample(frac=1, random_state=0)
    other = streets.poss.value(sales, traits=["built"], home={"area": 60, "built": 1970})
    pd.testing.assert_frame_equal(other.partition(), valuation.partition(), atol=0.01)


def test_the_summary_the_methods_and_the_report_give_its_figures(valuation, tmp_path):
    found = valuation.partition()
    valuation.to_report(path := tmp_path / "report.html", sales=True)
    for text in (repr(valuation), valuation._repr_html_(), path.read_text(encoding="utf-8")):
        words = " ".join(text.split())
        assert all(in_words(row) in words for _, row in found.drop(BEYOND).iterrows())
        assert "So form says more than where a street is" in words
        assert "Location is left" not in words
    assert f"{found.loc['form', 'share']:.0%}" in valuation.methods()


def test_a_stored_valuation_has_it_without_a_new_fit_and_a_public_file_has_its_table(
    valuation, tmp_path, monkeypatch
):
    valuation.to_gpkg(path := tmp_path / "town.gpkg")
    valuation.to_gpkg(public := tmp_path / "public.gpkg", sales=False)
    monkeypatch.setattr(question, "partition_of", None)
    stored, found = replace(geoposs.read_gpkg(path), sales=None), valuation.partition()
    pd.testing.assert_frame_equal(stored.partition(), found)
    pd.testing.assert_frame_equal(
        stored.partition("scale", level=0.5), valuation.partition("scale", level=0.5)
    )
    for each, slack in ((path, 1e-12), (public, 0.005)):
        table = gpd.read_file(each, layer="partition").set_index("part")
        assert table["share"].to_dict() == pytest.approx(found["share"].to_dict(), abs=slack)
    told = geoposs.read_gpkg(public).summary["partition"]["form"]["share"]
    assert told == round(found.loc["form", "share"], 2)

    line = [
        "partition",
        str(path),
        "-o",
        str(tmp_path / "shares.csv"),
        "--plot",
        str(tmp_path / "a.png"),
    ]
    assert in_words(found.loc["form"]) in CliRunner().invoke(app, line).stdout
    assert pd.read_csv(tmp_path / "shares.csv")["share"].tolist() == pytest.approx(
        found["share"], 1e-5
    )
    for by, word in (("scale", "districts"), ("family", "in addition"), ("metric", "green space")):
        assert word in CliRunner().invoke(app, ["partition", str(path), "--by", by]).stdout


def test_shap_is_that_of_the_valuations_model_and_only_causes_exceed_their_placebos(valuation):
    found = valuation.partition(by="metric")
    own = valuation.shap[valuation.streets["n_sales"] > 0].abs().mean()
    assert found["shap"].to_dict() == pytest.approx(own.to_dict(), rel=1e-4)
    assert {"landscape_green_distance"} <= set(found.query("beyond_placebo").index) <= set(DRIVERS)


def test_the_plain_loss_gives_other_figures_for_form_alone(valuation):
    plain, usual = valuation.partition(loss="squared"), valuation.partition()
    assert 0 < abs(plain.loc["form", "share"] - usual.loc["form", "share"]) < 0.15
    assert plain.loc["nearby sales"].equals(usual.loc["nearby sales"])


def test_the_figures_draw_the_shares(valuation):
    found = valuation.partition()
    bars = valuation.plot(found).patches
    assert [bar.get_width() for bar in bars] == pytest.approx(100 * found["share"])
    scales = valuation.partition("scale")
    form = next(line for line in valuation.plot(scales).lines if line.get_label() == "Form")
    assert form.get_xdata() == pytest.approx(100 * scales.xs("form", level="part")["share"])


def test_streets_that_do_not_differ_and_too_few_sales_are_said_so(attached, town, tmp_path):
    prices = np.random.default_rng(0).lognormal(12, 0.2, len(town.sales))
    shuffled = attached.poss.value(town.sales[["geometry"]].assign(price=prices))
    with pytest.warns(GeopossWarning, match="do not differ"):
        assert shuffled.partition().loc[BEYOND, "low"] <= 0
    assert "do not differ in price" in repr(shuffled) and "foretells" not in repr(shuffled)

    few = attached.poss.value(town.sales[:50])
    with pytest.raises(InputError, match="needs 60 segments"):
        few.partition()
    assert re.search(r"Form\s+A partition needs 60", repr(few))
    few.to_gpkg(path := tmp_path / "few.gpkg")
    assert "partition" not in gpd.list_layers(path)["name"].tolist()


@pytest.mark.parametrize(
    "options",
    [{"by": "theme"}, {"by": ["scale"]}, {"loss": "huber"}, {"by": "metric", "loss": "squared"}],
)
def test_bad_options_are_explained(valuation, options):
    with pytest.raises(InputError, match=r"by is|loss"):
        valuation.partition(**options)
