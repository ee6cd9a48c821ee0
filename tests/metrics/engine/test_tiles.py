import json
import shutil

import numpy as np
import pytest

from geoposs.errors import InputError, OutputError
from geoposs.metrics import Metric, catalogue, measure
from geoposs.metrics.engine import running
from geoposs.metrics.engine.tiles import split

QUICK = {"metrics": ["network_betweenness_300", "fabric_height"], "tile_size": 100}


def test_tiles_hold_every_segment_once():
    points = np.random.default_rng(0).normal(0, 5000, (3000, 2)) @ [1, 1j]
    tiles = list(split(points, 200))
    assert max(map(len, tiles)) <= 200
    assert sorted(np.concatenate(tiles)) == list(range(3000))


def test_tiles_give_the_numbers_of_one_piece(town, measured_town, assert_same):
    streets, layers = town
    tiled = measure(streets, **layers, tile_size=70, threads=3)
    assert tiled.attrs["measure"]["tiles"]["measured"] > 5
    assert_same(tiled, measured_town)


@pytest.mark.parametrize("reach", sorted(set(catalogue()["reach"]) - {np.inf}))
def test_no_metric_looks_beyond_its_stated_reach(town, measured_town, assert_same, reach):
    """Measured apart from the others, a metric's tiles have no wider margin than its own."""
    streets, layers = town
    names = catalogue().query("reach == @reach").index.tolist()
    tiled = measure(streets, **layers, metrics=names, tile_size=70)
    assert_same(tiled[names], measured_town[names])


def test_layers_may_be_folders_of_geoparquet(town, measured_town, assert_same, tmp_path):
    streets, layers = town
    paths = {name: tmp_path / name for name in ("buildings", "places")}
    for name, folder in paths.items():
        folder.mkdir()
        west = layers[name].centroid.x < 502_500
        layers[name][west].to_parquet(folder / "west.parquet")
        east = layers[name][~west].to_crs(2154)
        east.to_parquet(folder / "east.parquet", write_covering_bbox=True)
    names = ["fabric_coverage", "fabric_contiguity", "function_mix", "function_centre_distance"]
    result = measure(streets, **layers | paths, metrics=names, tile_size=150)
    assert_same(result[names], measured_town[names], tolerance=1e-5)
    assert result.attrs["measure"]["layers"]["buildings"]["rows"] == len(layers["buildings"])


def test_paths_that_are_not_geoparquet_are_named(street, tmp_path):
    with pytest.raises(InputError, match="no GeoParquet file at"):
        measure(street, buildings=tmp_path)
    (tmp_path / "roofs.gpkg").write_text("something else")
    with pytest.raises(InputError, match=r"roofs\.gpkg.*read_file"):
        measure(street, buildings=tmp_path / "roofs.gpkg")


@pytest.fixture
def run(town, tmp_path):
    """Measure with a work folder; return the result and its counts of tiles."""

    def measure_quickly(streets=town[0], buildings=town[1]["buildings"], **options):
        result = measure(streets, buildings=buildings, **{"work_dir": tmp_path, **QUICK, **options})
        return result, result.attrs["measure"]["tiles"]

    return measure_quickly


def test_a_second_run_measures_nothing(run, town, assert_same):
    first, tiles = run()
    second, again = run(town[0].assign(n_sales=3).sample(frac=1, random_state=0))
    assert again == {"measured": 0, "reused": tiles["measured"]}
    assert_same(second.loc[first.index, first.columns], first, tolerance=0)


def test_an_interrupted_run_resumes(run, monkeypatch, assert_same):
    real, calls = running.measure_tile, []

    def fail_third(tile):
        calls.append(tile)
        if len(calls) == 3:
            raise KeyboardInterrupt
        return real(tile)

    monkeypatch.setattr(running, "measure_tile", fail_third)
    with pytest.raises(KeyboardInterrupt):
        run()
    result, tiles = run()
    assert tiles["reused"] == 2 and tiles["measured"] > 0
    assert_same(result, run(work_dir=None)[0], tolerance=0)


@pytest.mark.parametrize("change", ["height", "footprint", "street", "metrics", "code"])
def test_changed_input_is_never_served_stale(run, town, change, monkeypatch, assert_same):
    streets, buildings = town[0], town[1]["buildings"]
    west = buildings.centroid.x < buildings.total_bounds[0] + 300
    changed = {
        "height": {"buildings": buildings.assign(height=buildings["height"] + west)},
        "footprint": {"buildings": buildings[~west | (buildings.index % 2 == 0)]},
        "street": {"streets": streets.iloc[1:]},
        "metrics": {"metrics": ["network_betweenness_301", "fabric_height"]},
        "code": {},
    }[change]
    run()
    if change == "code":
        monkeypatch.setattr("geoposs.metrics.engine.store._code_version", lambda: "next")
    result, tiles = run(**changed)
    assert tiles["measured"] > 0
    assert (tiles["reused"] > 0) == (change not in ("metrics", "code"))
    assert_same(result, run(**changed, work_dir=None)[0], tolerance=0)


def test_changed_files_are_never_served_stale(street, layer, raster, town, tmp_path):
    options = {"work_dir": tmp_path, "metrics": ["fabric_height", "landscape_elevation"]}
    for value in (5, 7):
        layer([street.translate(-500_000, -5_399_980).buffer(9)[0]], height=[value]).to_parquet(
            tmp_path / "b.parquet"
        )
        raster(tmp_path / "dem.tif", lambda x, y: 1)
        result = measure(street, buildings=tmp_path / "b.parquet", **options)
        assert result["fabric_height"][0] == pytest.approx(value)
        raster(tmp_path / "dem.tif", lambda x, y, value=value: value)
        result = measure(street, elevation=tmp_path / "dem.tif", **options)
        assert result["landscape_elevation"][0] == pytest.approx(value)


def test_own_metrics_are_computed_afresh(street, tmp_path):
    for value in (1, 2):
        own = Metric("fabric_own", lambda scene, value=value: [value], reach=0)
        assert measure(street, metrics=own, work_dir=tmp_path)["fabric_own"][0] == value


def test_a_damaged_tile_is_measured_again(run, tmp_path, assert_same):
    first, _ = run()
    next(tmp_path.rglob("*.parquet")).write_bytes(b"PAR1 cut short")
    second, tiles = run()
    assert tiles["measured"] == 1
    assert_same(second, first, tolerance=0)


def test_unusable_work_folders_are_refused(run, tmp_path):
    run()
    (tmp_path / "tiles" / "format.json").write_text(json.dumps({"format": 2}))
    with pytest.raises(InputError, match=r"format 2.*Upgrade"):
        run()
    shutil.rmtree(tmp_path / "tiles")
    (tmp_path / "tiles").write_text("a file in the way")
    with pytest.raises(OutputError, match="as a work folder"):
        run()
