"""What is in the file, and what is kept out of it."""

import io
import re
import subprocess
import sys
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import shapely

import geoposs
from geoposs.display import report
from geoposs.streets.towns import town_name


@pytest.fixture
def written(tmp_path):
    def html_of(owner, **options):
        owner.to_report(tmp_path / "report.html", **options)
        return (tmp_path / "report.html").read_text(encoding="utf-8")

    return html_of


def test_the_page_says_what_it_is_and_credits_its_library(valuation, written):
    html = written(valuation)
    for words in (
        "Simulated data",
        "not proven causes",
        "@license 3-Clause BSD",
        "Redistributions in",
    ):
        assert words in html
    assert f"{valuation.summary['trial']['sales']:,} sales" in html


def test_a_later_date_is_not_passed_off_as_a_forecast(valuation, written):
    assert "no forecast" in written(valuation.at("2030-01-01"), homes=[])
    assert "no forecast" not in written(valuation, homes=[])


def test_trust_is_the_back_test_in_a_sentence(valuation, written):
    tested = valuation.backtest()
    ours = tested.loc[("all", "all", "geoposs")]
    public = written(valuation, backtest=valuation.backtest("name"), homes=[])
    counts = re.findall(r"<td>(\d+)\+</td>", public)
    assert len(counts) > 5 and all(int(count) >= 20 and int(count) % 5 == 0 for count in counts)
    html = written(valuation, backtest=tested, sales=True, homes=[])
    assert f"{ours['coverage']:.0%} sold within the 90% range for one home" in html
    assert f"half came within {valuation.summary['trial']['half']:.0%} of the price" in html
    assert f"<td>{ours['cod']:.1f}</td>" in html


def test_a_page_holds_single_sales_only_on_request(valuation, written, unpack):
    data, own = unpack(written(valuation)), valuation.streets["own_sales"].to_numpy()
    assert data["sales"] is None
    assert data["counts"][: len(own)].tolist() == np.where(own < 5, -1, own // 5 * 5).tolist()
    assert unpack(valuation.explore(homes=[]).render())["sales"] is None
    listing = written(valuation, sales=True, homes=[])
    assert "noindex" in listing
    assert set(unpack(listing)["sales"]["price"]) <= set(valuation.sales["price"].round())


def test_the_sales_name_the_town(valuation, written):
    town = town_name(valuation.sales.assign(nom_commune="Paris 11e Arrondissement"))
    real = replace(valuation, parameters=valuation.parameters | {"simulated": False, "town": town})
    assert "<h1>What homes are worth in Paris" in written(real)


def test_the_explorer_is_saved_as_a_folium_map_was(valuation, tmp_path):
    view, stream = valuation.explore(homes=[]), io.BytesIO()
    view.save(tmp_path / "map.html")
    view.save(stream, close_file=False)
    html = view.get_root().render()
    assert (tmp_path / "map.html").read_bytes() == stream.getvalue() == html.encode()


def test_a_base_map_is_credited_and_its_server_alone_allowed(valuation, unpack):
    explore = partial(valuation.explore, homes=[])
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


def test_too_many_streets_are_refused_or_warned_of(valuation, written, monkeypatch):
    monkeypatch.setattr(report, "MOST_SEGMENTS", 100)
    with pytest.raises(geoposs.LimitError, match="in QGIS"):
        valuation.explore()
    with pytest.warns(geoposs.GeopossWarning, match="too large for a browser"):
        assert "<h1>What homes are worth" in written(valuation, homes=[])


def test_a_report_is_written_without_matplotlib(valuation, tmp_path):
    valuation.to_gpkg(tmp_path / "value.gpkg")
    program = """import sys, geoposs
geoposs.read_gpkg(sys.argv[1] + "/value.gpkg").to_report(sys.argv[1] + "/report.html", homes=[])
assert "matplotlib" not in sys.modules"""
    subprocess.run([sys.executable, "-c", program, tmp_path], check=True)


def test_a_card_has_real_measurements_and_the_citys_median(valuation, unpack):
    data = unpack(valuation.explore(homes=[], sales=True).render())
    streets, metrics = valuation.streets, valuation.drivers(by="metric").query("supported")
    assert sorted(reason["label"] for reason in data["reasons"]) == sorted(metrics["label"])
    for reason in data["reasons"]:
        metric = metrics.index[metrics["label"] == reason["label"]][0]
        values = streets[metric].where(streets["fronted"])
        by_street = values.groupby(streets["name"]).median()[data["names"][:-1]]
        expected = [*values, *by_street, values.median()]
        assert reason["measure"] == pytest.approx(expected, rel=1e-3, nan_ok=True)
        # Where the amount goes against the side of the median, the card says why.
        way = np.sign(metrics.loc[metric, "effect"])
        beside = way * (reason["measure"] - reason["measure"][-1])
        is_backwards = beside * reason["effect"] < 0
        assert is_backwards.any() and (reason["caveat"] > 0).tolist() == is_backwards.tolist()
