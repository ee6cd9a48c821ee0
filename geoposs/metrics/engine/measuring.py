"""The front door: streets and layers in, the same streets with their metrics out."""

import logging
import os
import re
from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any, TypeAlias

import geopandas as gpd
import numpy as np
import pandas as pd

from geoposs.errors import InputError, warn
from geoposs.io.files import PathLike
from geoposs.metrics.engine.running import measure_tiles, run_each
from geoposs.metrics.engine.store import Store
from geoposs.metrics.engine.tiles import Job, split
from geoposs.metrics.kernels.lines import Lines, shapes
from geoposs.metrics.layers.cleaning import clean_streets, rows_for
from geoposs.metrics.layers.coverage import covered, near_edge
from geoposs.metrics.layers.raster import open_raster
from geoposs.metrics.layers.sources import InMemory, Source, Survey, open_layer
from geoposs.metrics.metric import Builtin, Metric, layer_of
from geoposs.metrics.registry import RADII, Choice, checked_radii, choose, input_of
from geoposs.streets.crs import metric_crs

LayerInput: TypeAlias = gpd.GeoDataFrame | PathLike | None

_log = logging.getLogger(__name__)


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
        Names of families or metrics, "all", and `Metric` objects. By default, all.
    radii
        Network distances in metres within which centralities are measured.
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
    A copy of `streets` with a float column per metric, and `near_edge`: whether the data ends
    within the largest radius. ``attrs["measure"]`` reports the metrics left out for want of a
    layer, and the rows set aside.
    """
    given = _given_layers(
        {
            "buildings": buildings,
            "places": places,
            "landscape": landscape,
            "dwellings": dwellings,
            "census": census,
            "parcels": parcels,
            "elevation": elevation,
        },
        layers or {},
    )
    radii = checked_radii(radii)
    chosen = choose(metrics, radii, [name for name in layers or {} if name in given])
    if threads is None:
        threads = _cores() if client is None else 1
    if min(tile_size, threads) < 1:
        raise InputError("tile_size and threads must each be at least 1.")
    store = None if work_dir is None else Store(work_dir)

    _log.info("Preparing layers")
    crs = metric_crs(streets)
    network, street_tally = clean_streets(streets, crs)
    middles = Lines(shapes(network)).midpoints()
    needs = sorted({need for metric in chosen for need in metric.needs})
    sources, surveys = _open(given, needs, network, client)

    available = {need for need in needs if _has_features(need, network, sources, surveys)}
    coverage = {
        need: covered(name, survey.features[need], survey.outposts[need], middles)
        for name, survey in surveys.items()
        for need in available & set(survey.features)
    }
    possible = [metric for metric in chosen if available.issuperset(metric.needs)]
    asked = [metric.radius for metric in possible if isinstance(metric, Builtin) and metric.radius]
    edge_radius = max(asked, default=radii[0])
    edge = np.zeros(len(streets), bool)
    edge[network.index] = near_edge(shapes(network), middles, edge_radius)

    _log.info("Measuring %d metrics on %s segments", len(possible), f"{len(network):,}")
    widest = surveys["buildings"].widest if "buildings" in surveys else 0.0
    job = Job(InMemory("streets", network), sources, coverage, widest, threads)
    values, tiles = measure_tiles(job, possible, list(split(middles, tile_size)), store, client)

    result = _joined(streets, possible, values, network.index.to_numpy(), edge)
    result.attrs = {
        **streets.attrs,
        "measure": {
            "crs": crs.to_string(),
            "metrics": len(possible),
            "left_out": _left_out(chosen, available, set(given)),
            "layers": {
                "streets": street_tally.as_dict(),
                **{name: survey.tally.as_dict() for name, survey in surveys.items()},
            },
            "not_covered": {
                input_of(need): int((~inside).sum())
                for need, inside in sorted(coverage.items())
                if not inside.all()
            },
            "near_edge": {"radius": edge_radius, "segments": int(edge.sum())},
            "tiles": tiles,
        },
    }
    return result


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _given_layers(standard: dict[str, Any], own: Mapping[str, Any]) -> dict[str, Any]:
    for name in own:
        if name == "streets" or name in standard or not re.fullmatch(r"\w+", str(name)):
            raise InputError(
                f"'{name}' cannot name a layer of your own. Use letters, digits and underscores, "
                f"and none of: streets, {', '.join(standard)}."
            )
    return {name: layer for name, layer in {**standard, **own}.items() if layer is not None}


def _open(
    given: dict[str, Any], needs: list[str], network: gpd.GeoDataFrame, client: Any
) -> tuple[dict[str, Source], dict[str, Survey]]:
    sources: dict[str, Source] = {}
    surveys = {}
    for name, layer in given.items():
        own_needs = [need for need in needs if layer_of(need) == name]
        if own_needs and name == "elevation":
            sources[name] = open_raster(layer, network)
        elif own_needs:
            sources[name], surveys[name] = open_layer(
                name, layer, network, own_needs, partial(run_each, client)
            )
            tally = surveys[name].tally
            if tally.rows and tally.set_aside.total() >= tally.rows:
                reasons = ", ".join(f"{why}: {n:,}" for why, n in (+tally.set_aside).items())
                warn(
                    f"No row of the {name} layer can be used ({reasons}), so its metrics are "
                    "left out. docs/metrics.md lists the geometry and columns that it needs."
                )
    return sources, surveys


def _has_features(
    need: str, network: gpd.GeoDataFrame, sources: dict[str, Source], surveys: dict[str, Survey]
) -> bool:
    layer = layer_of(need)
    if layer == "streets":
        return bool(rows_for(need, network).any())
    return surveys[layer].features[need] > 0 if layer in surveys else layer in sources


def _left_out(chosen: list[Metric], available: set[str], given: set[str]) -> dict[str, list[str]]:
    """Group the metrics that cannot be measured by the first input that they lack."""
    left_out: dict[str, list[str]] = {}
    for metric in chosen:
        if lacking := next((need for need in metric.needs if need not in available), None):
            layer = layer_of(lacking)
            cause = input_of(lacking) if layer in {"streets", *given} else layer
            left_out.setdefault(cause, []).append(metric.name)
    return left_out


def _joined(
    streets: gpd.GeoDataFrame,
    metrics: list[Metric],
    values: np.ndarray,
    positions: np.ndarray,
    edge: np.ndarray,
) -> gpd.GeoDataFrame:
    """Put values back in the input's row order, in place of any columns of the same names."""
    if len(positions) < len(streets):
        values = np.pad(values, ((0, 0), (0, len(streets) - len(positions))))
    for row in values:  # one at a time: a second copy of a region's table would be large
        ordered = np.full(len(streets), np.nan)
        ordered[positions] = row[: len(positions)]
        row[:] = ordered
    table = pd.DataFrame(values.T, columns=[metric.name for metric in metrics], copy=False)
    table["near_edge"] = edge
    kept = streets.drop(columns=table.columns, errors="ignore").reset_index(drop=True)
    return pd.concat([kept, table], axis=1).set_axis(streets.index)
