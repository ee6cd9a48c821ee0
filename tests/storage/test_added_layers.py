"""`publish` and `update` write a file's homes and areas again."""

import geopandas as gpd
import pytest
from typer.testing import CliRunner

import geoposs
from geoposs.cli import app
from geoposs.storage.added_layers import added_layers, grouping_behind

pytestmark = pytest.mark.filterwarnings("ignore:.*homes are flagged")


@pytest.mark.parametrize("by", ["name", "highway", "dwelling_type", "polygons"])
def test_stored_areas_give_their_rows_again(valuation, halves, tmp_path, by):
    by = halves(index=["west", "east"]) if by == "polygons" else by
    valuation.to_gpkg(path := tmp_path / "value.gpkg", areas=by, crs=3857)
    again, first = (
        valuation.summarise(each) for each in (added_layers(path, valuation)["areas"], by)
    )
    assert again.index.tolist() == first.index.tolist()
    assert again["value"].to_numpy() == pytest.approx(first["value"].to_numpy(), rel=1e-6)
    assert valuation.summarise(grouping_behind(first, valuation))["sales"].equals(first["sales"])


def test_the_commands_keep_the_homes_and_the_areas(attached, town, halves, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    homes = town.sales[:9].drop(columns=["date", "price"]).assign(owner="A. Owner")
    districts = halves({"name": ["West", "East"]})
    attached.poss.value(town.sales[:300]).to_gpkg("old.gpkg", homes=homes, areas=districts)
    town.sales[300:400].to_file("new.gpkg")
    for line in ("update old.gpkg new.gpkg -o later.gpkg", "publish later.gpkg public.gpkg"):
        outcome = CliRunner().invoke(app, line.split(), catch_exceptions=False)
        assert outcome.exit_code == 0, outcome.stderr

    later = geoposs.read_gpkg("later.gpkg")
    expected = {"homes": later.homes(homes), "areas": later.summarise(districts)}
    for layer, answer in expected.items():
        old, new, public = (
            gpd.read_file(f"{n}.gpkg", layer=layer) for n in ("old", "later", "public")
        )
        assert list(new) == list(old)
        assert new["value"].to_numpy() == pytest.approx(answer["value"].to_numpy())
        assert public["value"].between(new["lower"], new["upper"]).all() and "owner" not in public
    assert public["name"].tolist() == ["West", "East"]


def test_values_without_their_traits_are_not_revalued_as_usual_homes(valuation, town, tmp_path):
    valuation.to_gpkg(path := tmp_path / "value.gpkg", homes=valuation.homes(town.sales[:5]))
    with pytest.warns(geoposs.GeopossWarning, match="not their traits"):
        assert added_layers(path, valuation) == {"homes": None}
