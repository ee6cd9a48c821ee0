"""The network's metrics beside cityseer and momepy, each really run on the same streets."""

import logging
import os
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import geopandas as gpd
import momepy
import shapely
from harness import Row, main

from geoposs.metrics import measure as measure_streets

RADII = (400, 800, 1600)
TEXTURE = ["meshedness", "junction_density", "dead_end_length", "mean_degree"]
# Place de la Bastille, in the coordinate system of the Paris segments.
BASTILLE = shapely.Point(653_700, 6_861_700)


def cpu_seconds(job: Callable[[], object], *, repeats: int = 1) -> float:
    """Return the least processor time of `repeats` calls."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        job()
        times.append(time.process_time() - start)
    return min(times)


def ours(streets: gpd.GeoDataFrame, metrics: object, **options: object) -> float:
    job = partial(measure_streets, streets, metrics=metrics, threads=1, **options)
    return cpu_seconds(job, repeats=2)


def around(streets: gpd.GeoDataFrame, point: shapely.Point, count: int) -> gpd.GeoDataFrame:
    nearest = streets.centroid.distance(point).nsmallest(count).index
    return streets.loc[nearest, ["geometry"]].reset_index(drop=True)


def beside_cityseer(city: str, streets: gpd.GeoDataFrame) -> list[Row]:
    """Time building its graph, then its search for the same measures and no others."""
    os.environ.update(RAYON_NUM_THREADS="1", CITYSEER_QUIET_MODE="1")
    from cityseer.metrics import networks
    from cityseer.tools import io

    logging.disable(logging.WARNING)
    built = []
    building = cpu_seconds(
        lambda: built.extend(io.network_structure_from_nx(io.nx_from_generic_geopandas(streets)))
    )
    nodes, _, structure = built
    search = partial(
        networks.centrality_shortest,
        structure,
        nodes,
        distances=list(RADII),
        closeness={"density": "1", "farness": "c"},
        betweenness={"betweenness": "1"},
        cycles=False,
        postprocess={},
    )
    searching = cpu_seconds(search)
    job = f"closeness and betweenness at three radii: {city}, {len(streets):,} segments"
    time = ours(streets, ["network_closeness", "network_betweenness"], radii=RADII)
    return [
        Row(job, time, "cityseer, from the same lines", building + searching),
        Row(job, time, "cityseer, its search alone", searching),
    ]


def beside_momepy(paris: gpd.GeoDataFrame) -> list[Row]:
    """The streets are few, because momepy's time grows steeply with their number."""
    few, more = around(paris, BASTILLE, 400), around(paris, BASTILLE, 2_000)
    local = {"distance": "mm_len", "verbose": False}

    def centralities() -> None:
        graph = momepy.gdf_to_nx(few)
        momepy.closeness_centrality(graph, radius=300, weight="mm_len", **local)
        momepy.straightness_centrality(graph, radius=300, **local)

    def texture() -> None:
        graph = momepy.node_degree(momepy.gdf_to_nx(few))
        for step in (
            momepy.meshedness,
            momepy.node_density,
            momepy.cds_length,
            momepy.mean_node_degree,
        ):
            step(graph, radius=600, **local)

    def strokes() -> None:
        momepy.stroke_connectivity(
            momepy.coins_to_nx(momepy.COINS(more.copy(), 120, flow_mode=True))
        )

    jobs = [
        (
            "closeness and straightness at 300 m",
            few,
            ["closeness_300", "straightness_300"],
            centralities,
        ),
        ("four measures of texture at 600 m", few, TEXTURE, texture),
        (
            "three measures of strokes",
            more,
            ["stroke_length", "stroke_connections", "stroke_spacing"],
            strokes,
        ),
    ]
    return [
        Row(
            f"{job}: {len(streets):,} segments",
            ours(streets, [f"network_{name}" for name in names]),
            "momepy",
            cpu_seconds(theirs),
        )
        for job, streets, names, theirs in jobs
    ]


def measure(data: Path) -> list[Row]:
    warnings.simplefilter("ignore")
    paris = gpd.read_parquet(data / "paris" / "segments.parquet")[["geometry"]]
    liege = gpd.read_parquet(data / "bench-streets" / "liege.parquet")
    centre = shapely.Point(liege.centroid.get_coordinates().median())
    return [
        *beside_momepy(paris),
        *beside_cityseer("Paris", paris),
        *beside_cityseer("central Liège", around(liege, centre, 8_000)),
    ]


if __name__ == "__main__":
    main(measure)
