"""`measure`: streets and layers in, the same streets with their metrics out."""

import logging
from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any, TypeAlias

import geopandas as gpd
from joblib import cpu_count

from geoposs.cluster import run_each
from geoposs.errors import InputError
from geoposs.io.files import PathLike
from geoposs.metrics.engine.edges import NEAR, Edges, buffer_for
from geoposs.metrics.engine.running import measure_tiles
from geoposs.metrics.engine.store import Store
from geoposs.metrics.engine.table import beside
from geoposs.metrics.engine.tiles import Job, split
from geoposs.metrics.kernels.lines import shapes
from geoposs.metrics.layers.cleaning import clean_streets
from geoposs.metrics.layers.sources import InMemory
from geoposs.metrics.layers.surroundings import Surroundings, given_layers
from geoposs.metrics.metric import input_of
from geoposs.metrics.registry import RADII, Choice, checked_radii, choose
from geoposs.streets.columns import without_results
from geoposs.streets.credits import sources_of
from geoposs.streets.crs import metric_crs

LayerInput: TypeAlias = gpd.GeoDataFrame | PathLike | None

_log = logging.getLogger(__name__)
_ADVICE = (
    "On %s segments a metric reaches past the edge of the data. To measure a study area whole, "
    "download its streets and layers with a buffer of %s m"
)


def measure(
    streets: gpd.GeoDataFrame,
    *,
    buildings: LayerInput = None,
    places: LayerInput = None,
    landscape: LayerInput = None,
    dwellings: LayerInput = None,
    census: LayerInput = None,
    parcels: LayerInput = None,
    elevation: PathLike | None = None,
    layers: Mapping[str, LayerInput] | None = None,
    metrics: Choice = None,
    radii: Iterable[float] = RADII,
    correct_edges: bool = True,
    work_dir: PathLike | None = None,
    client: Any = None,
    tile_size: int = 100_000,
    threads: int | None = None,
) -> gpd.GeoDataFrame:
    """Describe each street segment by the metrics that the given layers allow.

    Parameters
    ----------
    streets
        Segments: single lines that meet at exactly equal end points.
    buildings, places, landscape, dwellings, census, parcels
        Each a GeoDataFrame in any coordinate system, or the path of a GeoParquet file or a
        folder of them, which is then read tile by tile.
    elevation
        Path of a raster of ground heights in metres.
    layers
        Your own layers by name, for your own metrics. One that no metric of yours needs is
        measured by the distance to its nearest feature and their number within 300 m.
    metrics
        Names of families or metrics, and `Metric` objects. The default is "all", which leaves out
        only "momepy": a set of further characters that needs a slow tessellation.
    radii
        Network distances in metres within which centralities are measured.
    correct_edges
        Where a metric's reach passes the edge of the data, estimate what it would be if the town
        went on as it is. Turn this off if the town really ends there.
    work_dir
        A folder in which finished tiles are kept, and found again by a later call.
    client
        A ``dask.distributed.Client`` on whose workers the tiles are measured.
    tile_size
        The most segments in one tile. It bounds memory, and does not change the result.
    threads
        Threads for one tile. By default one per core, or one per task on a cluster.

    Returns
    -------
    A copy of `streets` with a float column per metric and two more: `near_edge`, whether the data
    ends within 300 m, and `edge_metrics`, the names of the metrics whose reach passes that edge.
    ``attrs["measure"]`` reports the metrics left out for want of a layer, the rows set aside, and
    the buffer of data that a study area needs. Earlier values and explanations are dropped, since
    they rested on the earlier metrics.

    Examples
    --------
    >>> import geoposs
    >>> town = geoposs.simulate_town(size=200)
    >>> streets = town.streets.poss.measure(**town.layers, metrics="landscape_green_distance")
    >>> streets.columns[-3:].tolist()
    ['landscape_green_distance', 'near_edge', 'edge_metrics']
    """
    given = given_layers(
        layers or {},
        buildings=buildings,
        places=places,
        landscape=landscape,
        dwellings=dwellings,
        census=census,
        parcels=parcels,
        elevation=elevation,
    )
    chosen = choose(metrics, checked_radii(radii), [name for name in layers or {} if name in given])
    if threads is None:
        threads = cpu_count() if client is None else 1
    if min(tile_size, threads) < 1:
        raise InputError("tile_size and threads must each be at least 1.")
    store = None if work_dir is None else Store(work_dir)

    _log.info("Preparing layers")
    crs = metric_crs(streets)
    network, segment, street_tally = clean_streets(streets, crs)
    around = Surroundings(given, chosen, network, partial(run_each, client))
    possible, surveys = around.possible, around.surveys
    edges = Edges(shapes(network), around.coast(), around.is_open_water)
    starts, ends = edges.rim & correct_edges
    network = network.assign(_rim_start=starts, _rim_end=ends)
    coverage = around.coverage(edges.middles)

    _log.info("Measuring %d metrics on %s segments", len(possible), f"{len(network):,}")
    widest = surveys["buildings"].widest if "buildings" in surveys else 0.0
    job = Job(InMemory("streets", network), around.sources, coverage, widest, threads)
    tiles = list(split(edges.middles, tile_size))
    values, tile_counts = measure_tiles(job, possible, tiles, store, client)
    affected = edges.correct(values, possible, around.outposts, only_mark=not correct_edges)

    streets = without_results(without_results(streets, "predict"), "value")
    result = beside(streets, segment, [m.name for m in possible], values, affected, edges.near)
    at_edge = {
        "radius": NEAR,
        "segments": int(result["near_edge"].sum()),
        "affected": int((result["edge_metrics"] != "").sum()),
        "corrected": bool(correct_edges),
        "buffer": buffer_for(possible),
    }
    if at_edge["affected"]:
        _log.info(_ADVICE, f"{at_edge['affected']:,}", f"{at_edge['buffer']:,}")
    tallies = {"streets": street_tally, **{name: s.tally for name, s in surveys.items()}}
    report = {
        "crs": crs.to_string(),
        "metrics": len(possible),
        "left_out": around.left_out,
        "layers": streets.attrs.get("measure", {}).get("layers", {})
        | {name: tally.as_dict() for name, tally in tallies.items()},
        "not_covered": {
            input_of(n): int((~on).sum()) for n, on in coverage.items() if not on.all()
        },
        "near_edge": at_edge,
        "tiles": tile_counts,
    }
    sources = sources_of(streets, *(given[name] for name in around.sources))
    result.attrs = streets.attrs | {"measure": report} | ({"sources": sources} if sources else {})
    return result
