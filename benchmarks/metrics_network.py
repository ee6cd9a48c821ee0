"""Local closeness and betweenness at three radii, beside cityseer and momepy."""

import logging
import os
from functools import partial
from pathlib import Path

import geopandas as gpd
import momepy
import networkx as nx
import numpy as np
import shapely
from harness import Row, main, seconds

from geoposs.metrics import measure as measure_streets

RADII = (400, 800, 1600)
SAMPLED_JUNCTIONS = {400: 20, 800: 8, 1600: 3}
THREADS = 2
# On all of Liège, cityseer would take minutes.
CENTRAL_SEGMENTS = {"Liège": 8_000}
CITIES = {"Paris": "paris/segments.parquet", "Liège": "bench-streets/liege.parquet"}


def ours(streets: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    names = ["network_closeness", "network_betweenness"]
    return measure_streets(streets, metrics=names, radii=RADII, threads=THREADS)


def cityseer_seconds(streets: gpd.GeoDataFrame) -> tuple[float, float]:
    """Time building its graph, then its search for the same measures and no others."""
    os.environ.update(RAYON_NUM_THREADS=str(THREADS), CITYSEER_QUIET_MODE="1")
    from cityseer.metrics import networks
    from cityseer.tools import io

    logging.disable(logging.WARNING)
    built = []
    building = seconds(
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
    return building, seconds(search)


def momepy_seconds(streets: gpd.GeoDataFrame, samples: dict[int, int]) -> float:
    """Time the calls that momepy makes for each junction on a sample, and scale to all."""
    graph = momepy.gdf_to_nx(streets[["geometry"]])
    simple = nx.Graph(graph)
    junctions, rng = list(graph), np.random.default_rng(0)

    def at(junction: tuple, radius: int) -> None:
        near = nx.ego_graph(graph, junction, radius=radius, distance="mm_len")
        momepy.graph._closeness_centrality(near, junction, length="mm_len", len_graph=len(graph))
        near = nx.ego_graph(simple, junction, radius=radius, distance="mm_len")
        nx.betweenness_centrality(near, weight="mm_len")

    per_junction = [
        np.mean([seconds(partial(at, junctions[n], radius)) for n in rng.choice(len(graph), count)])
        for radius, count in samples.items()
    ]
    return float(sum(per_junction) * len(junctions))


def measure(data: Path) -> list[Row]:
    rows = []
    for city, file in CITIES.items():
        streets = gpd.read_parquet(data / file)[["geometry"]]
        ours(streets.iloc[:100])
        time = seconds(partial(ours, streets))
        by_momepy = momepy_seconds(streets, SAMPLED_JUNCTIONS)
        peer = f"momepy, scaled from {sum(SAMPLED_JUNCTIONS.values())} junctions"
        rows.append(Row(_job(city, streets), time, peer, by_momepy, "1,000"))

        if city in CENTRAL_SEGMENTS:
            centres = streets.centroid
            distance = centres.distance(shapely.Point(centres.x.median(), centres.y.median()))
            streets = streets.loc[distance.nsmallest(CENTRAL_SEGMENTS[city]).index]
            city, time = f"central {city}", seconds(partial(ours, streets))
        building, search = cityseer_seconds(streets)
        rows += [
            Row(_job(city, streets), time, "cityseer, from the same lines", building + search, "4"),
            Row(_job(city, streets), time, "cityseer, its search alone", search, "4"),
        ]
    return rows


def _job(city: str, streets: gpd.GeoDataFrame) -> str:
    return f"closeness and betweenness at 400, 800, 1,600 m: {city}, {len(streets):,} segments"


if __name__ == "__main__":
    main(measure)
