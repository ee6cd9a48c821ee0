import os

import pytest

from geoposs.metrics import Metric, measure

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    scheduler = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(
            n_workers=2, threads_per_worker=1, scheduler_kwargs=scheduler, **options
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


def test_a_cluster_gives_the_same_numbers(client, town, measured_town, assert_same, tmp_path):
    streets, layers = town
    buildings = layers["buildings"]
    for strip, part in buildings.groupby(buildings.centroid.x // 2500):
        part.to_parquet(tmp_path / f"{strip:.0f}.parquet")
    names = ["fabric_coverage", "network_betweenness_600", "network_stroke_length"]
    names += ["function_shop_count", "landscape_gradient"]
    options = {**layers, "buildings": tmp_path, "metrics": names, "tile_size": 100}
    work = tmp_path.with_name("work")

    result = measure(streets, **options, client=client, work_dir=work)
    assert_same(result[names], measured_town[names])
    assert measure(streets, **options, work_dir=work).attrs["measure"]["tiles"]["measured"] == 0


def test_a_worker_killed_mid_run_loses_nothing(client, town, tmp_path):
    streets, _ = town
    victim, here = tmp_path / "victim", os.getpid()

    def length_or_death(scene):
        assert os.getpid() != here
        try:
            victim.touch(exist_ok=False)
        except FileExistsError:
            return scene.streets.length
        os._exit(1)

    own = Metric("fabric_own_length", length_or_death, reach=0)
    result = measure(streets, metrics=own, client=client, tile_size=50)
    assert victim.exists()
    assert result["fabric_own_length"].tolist() == pytest.approx(streets.length.tolist())
