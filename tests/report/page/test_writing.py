"""What is in the file, and what is kept out of it."""

import io
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import shapely

import geoposs
from geoposs.valuation.outputs import page


@pytest.fixture
def written(tmp_path):
    def html_of(owner, **options):
        owner.to_report(tmp_path / "report.html", **options)
        return (tmp_path / "report.html").read_text(encoding="utf-8")

    return html_of


def test_the_page_says_what_it_is_and_credits_its_library(valuation, written):
    html = written(valuation)
    for words in ("Simulated data", "not proven causes", "noindex", "@license 3-Clause BSD"):
        assert words in html
    assert f"{valuation.summary['trial']['sales']:,} sales" in html


def test_a_later_date_is_not_passed_off_as_a_forecast(valuation, written):
    assert "no forecast" in written(valuation.at("2030-01-01"), homes=[])
    assert "no forecast" not in written(valuation, homes=[])


def test_trust_is_the_back_test_in_a_sentence(valuation, written):
    tested = valuation.backtest()
    ours = tested.loc[("all", "all", "geoposs")]
    html = written(valuation, backtest=tested)
    assert f"{ours['coverage']:.0%} sold within the 90% range" in html
    assert f"off by {ours['cod']:.1f}% on average" in html


def test_a_page_for_publication_holds_no_single_sale(valuation, written, unpack):
    data, own = unpack(written(valuation, sales=False)), valuation.streets["own_sales"].to_numpy()
    assert data["sales"] is None
    assert data["counts"][: len(own)].tolist() == np.where(own < 5, -1, own).tolist()


def test_few_sales_cannot_be_read_from_a_page_of_classes(attached, written, unpack):
    data, few = unpack(written(attached.poss)), attached["n_sales"].lt(5).to_numpy()
    assert attached["n_sales"][few].any()
    assert (data["pooled"]["sales"] < 0).tolist() == few.tolist()
    assert not data["pooled"]["degrees"].reshape(len(few), -1)[few].any()
    assert np.isnan(data["homes"][0]["value"][: len(few)]).tolist() == few.tolist()


def test_the_sales_name_the_town(valuation, written):
    sales = valuation.sales.assign(nom_commune="Paris 11e Arrondissement")
    real = replace(valuation, sales=sales, parameters=valuation.parameters | {"simulated": False})
    assert "<h1>What homes are worth in Paris" in written(real)


def test_the_explorer_is_saved_as_a_folium_map_was(attached, unpack, tmp_path):
    view, stream = attached.poss.explore(), io.BytesIO()
    view.save(tmp_path / "map.html")
    view.save(stream, close_file=False)
    html = view.get_root().render()
    assert (tmp_path / "map.html").read_bytes() == stream.getvalue() == html.encode()
    pi = attached.filter(regex=r"^pi_").fillna(0).to_numpy().ravel()
    np.testing.assert_allclose(unpack(html)["pooled"]["degrees"] / 100, pi, atol=0.0051)


def test_a_base_map_is_credited_and_its_server_alone_allowed(town, unpack):
    explore = town.streets.poss.explore
    assert unpack(explore(tiles=None).render())["tiles"] is None
    for tiles, server, credit in [
        ("OpenStreetMap", "https://tile.openstreetmap.org", "© OpenStreetMap contributors"),
        ("OpenTopoMap", "https://a.tile.opentopomap.org", "OpenTopoMap"),
        (
            "https://tiles.example.org/{z}/{x}/{y}",
            "https://tiles.example.org",
            "map: tiles.example",
        ),
    ]:
        html = explore(tiles=tiles).render()
        assert unpack(html)["tiles"].startswith(server)
        assert f"connect-src blob: {server};" in html
        assert credit in html
    with pytest.raises(geoposs.InputError, match="No base map"):
        explore(tiles="Nowhere")


def test_bad_options_are_refused_and_leave_the_old_file(valuation, districts, written, tmp_path):
    (tmp_path / "report.html").write_text("old")
    for options, message in [
        ({"districts": districts.assign(geometry=shapely.Point(0, 0))}, "must be polygons"),
        ({"homes": {"area": 40}}, "list of homes"),
        ({"sales": valuation.sales}, "True or False"),
    ]:
        with pytest.raises(geoposs.InputError, match=message):
            written(valuation, **options)
    assert (tmp_path / "report.html").read_text() == "old"


def test_too_many_streets_are_refused_or_warned_of(attached, written, monkeypatch):
    monkeypatch.setattr(page, "MOST_SEGMENTS", 100)
    with pytest.raises(geoposs.LimitError, match="Explore a part"):
        attached.poss.explore()
    with pytest.warns(geoposs.GeopossWarning, match="too large for a browser"):
        assert "<h1>Street values</h1>" in written(attached.poss)


def test_a_report_is_written_without_matplotlib(valuation, tmp_path):
    valuation.to_gpkg(tmp_path / "value.gpkg")
    program = """import sys, geoposs
geoposs.read_gpkg(sys.argv[1] + "/value.gpkg").to_report(sys.argv[1] + "/report.html", homes=[])
assert "matplotlib" not in sys.modules"""
    subprocess.run([sys.executable, "-c", program, tmp_path], check=True)
