"""OpenStreetMap's layers from an Overpass server, through OSMnx. The one use of the network."""

import hashlib
import logging
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from types import ModuleType
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from geoposs.errors import GeopossError, InputError, LimitError, OutputError, import_extra, warn
from geoposs.io.files import PathLike, replacing
from geoposs.io.osm import tags
from geoposs.io.osm.sorting import outlines, sort_into_layers
from geoposs.io.tables.cells import TEXT
from geoposs.streets.crs import metric_crs

#: How far the metrics look along the streets.
REACH_METRES = 2_400
# Public servers are shared, and ask that larger areas be taken from extracts.
MAX_SQUARE_KM = 2_500
# Tiles of a fixed grid keep each reply small, and let a later run reuse them.
_TILES_PER_DEGREE = 20
_STRAY_METRES = 10_000.0
_BUSY_REPLIES = 3
_STATUS_SECONDS = 15
_LONGEST_WAIT_SECONDS = 300
# A tile that is too much for the server is cut in four, this many times at most.
_SPLITS = 3
# OSMnx lets a tag such as id=A12 overwrite a feature's own id, so it sees only these.
_TAGS_SHOWN = {*tags.KEYS, "area", "type"}


def download_osm(
    *,
    around: gpd.GeoDataFrame | None = None,
    boundary: gpd.GeoDataFrame | PathLike | None = None,
    reach: float = REACH_METRES,
    server: str | None = None,
    cache: PathLike | None = None,
) -> dict[str, gpd.GeoDataFrame]:
    """Download the layers of `read_osm`, for a `boundary` or to `reach` metres `around` a layer.

    `server` and `cache` default to OSMnx's settings. A tile is downloaded once, and then read
    from the cache.
    """
    if boundary is None and around is None:
        raise InputError("There is no area to download. Give sales, streets or a boundary.")
    inside, outline = (_extent(around, reach),) * 2 if boundary is None else outlines(boundary)
    tiles = _tiles(outline)
    osmnx = import_extra("osmnx", "download")
    server = (server or osmnx.settings.overpass_url).rstrip("/").removesuffix("/interpreter")
    query = repr((server, osmnx.settings.overpass_settings, tags.wanted(), tags.KEYS))
    folder = Path(cache or osmnx.settings.cache_folder).expanduser()
    folder /= f"osm-{hashlib.sha256(query.encode()).hexdigest()[:12]}"
    files = {tile: folder / f"{tile.bounds[0]:.2f}_{tile.bounds[1]:.2f}.parquet" for tile in tiles}
    if missing := {tile: file for tile, file in files.items() if not file.exists()}:
        _fetch(missing, osmnx, server)

    features = pd.concat(map(gpd.read_parquet, files.values()), ignore_index=True)
    features = features.drop_duplicates(["element", "osm_id"]).sort_values(["element", "osm_id"])
    dimension = shapely.get_dimensions(features.geometry.array)
    points, lines, areas = (features[dimension == each] for each in range(3))
    return sort_into_layers(points, lines, areas, inside, outline)


def _extent(layer: gpd.GeoDataFrame, reach: float) -> shapely.Geometry:
    """The layer's hull and its surroundings, in degrees. Misplaced rows must not stretch it."""
    crs = metric_crs(layer, "sales")
    if crs.geodetic_crs is None:
        raise InputError("Nothing can be downloaded for a local grid. Declare its true CRS.")
    xy = layer.geometry.to_crs(crs).get_coordinates().to_numpy()
    distance = np.nan_to_num(np.hypot(*(xy - np.nanmedian(xy, axis=0)).T), nan=np.inf)
    near = distance <= max(_STRAY_METRES, 3 * np.quantile(distance, 0.95, method="lower"))
    if not near.all():
        warn(f"{(~near).sum():,} point(s) lie far from the rest. Nothing is downloaded for them.")
    hull = shapely.linestrings(np.vstack([xy[near], xy[near][:1]])).convex_hull
    return gpd.GeoSeries([hull.buffer(reach)], crs=crs).to_crs(4326).iloc[0]


def _tiles(outline: shapely.Geometry) -> list[shapely.Polygon]:
    square_km = gpd.GeoSeries([outline], crs=4326).to_crs(6933).area.iloc[0] / 1e6
    if not square_km <= MAX_SQUARE_KM:
        raise LimitError(
            f"The area to download covers {square_km:,.0f} km², and the limit is "
            f"{MAX_SQUARE_KM:,}. Choose a part with --boundary, or give an extract with --osm."
        )
    cells = np.floor(shapely.bounds(shapely.get_parts(outline)) * _TILES_PER_DEGREE).astype(int)
    corners = {(x, y) for w, s, e, n in cells for x in range(w, e + 1) for y in range(s, n + 1)}
    low = np.array(sorted(corners))
    tiles = shapely.box(*low.T / _TILES_PER_DEGREE, *(low.T + 1) / _TILES_PER_DEGREE)
    return list(tiles[shapely.intersects(tiles, outline)])


def _fetch(files: dict[shapely.Polygon, Path], osmnx: ModuleType, server: str) -> None:
    requests = import_extra("requests", "download")
    folder = next(iter(files.values())).parent
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise OutputError(f"Cannot keep downloads in {folder}. Give --work-dir.") from error
    try:
        for number, (tile, file) in enumerate(files.items(), 1):
            logging.getLogger(__name__).info("Downloading tile %d of %d", number, len(files))
            found = _features(tile, osmnx, requests, server, _SPLITS)
            with replacing(file) as draft:
                found.to_parquet(draft)
    except (requests.RequestException, _BadReply) as error:
        raise GeopossError(
            f"The download from {server} failed: {error}. Finished tiles are kept, so try again "
            "later. Or name another server with --overpass, or give an extract with --osm."
        ) from error


class _BadReply(Exception):
    pass


class _TooMuch(_BadReply):
    pass


def _features(
    tile: shapely.Polygon, osmnx: ModuleType, requests: ModuleType, server: str, splits: int
) -> gpd.GeoDataFrame:
    with _settings(osmnx, server):
        _wait_for_a_slot(osmnx.settings, requests)
        try:
            return _tags_in_use(osmnx.features_from_polygon(tile, tags.wanted()))
        except osmnx._errors.InsufficientResponseError:  # an empty tile, such as open sea
            return _tags_in_use(gpd.GeoDataFrame(columns=["element", "id", "geometry"], crs=4326))
        except (_TooMuch, requests.ReadTimeout):
            if not splits:
                raise
    logging.getLogger(__name__).info("That was too much for the server, so it is cut in four")
    corners, middle = tile.exterior.coords[:4], tile.centroid.coords[0]
    quarters = [shapely.multipoints([corner, middle]).envelope for corner in corners]
    parts = [_features(each, osmnx, requests, server, splits - 1) for each in quarters]
    return pd.concat(parts, ignore_index=True)


def _wait_for_a_slot(settings: Any, requests: ModuleType) -> None:
    """In place of OSMnx's own waiting, which never ends on a server that has no rate limit."""
    status = requests.get(
        f"{settings.overpass_url}/status",
        headers={"User-Agent": settings.http_user_agent},
        timeout=_STATUS_SECONDS,
        **settings.requests_kwargs,
    ).text
    waits = [int(seconds) for seconds in re.findall(r"Slot available .* in (\d+) seconds", status)]
    if waits and "available now" not in status:
        time.sleep(min(*waits, _LONGEST_WAIT_SECONDS) + 1)


@contextmanager
def _settings(osmnx: ModuleType, server: str) -> Iterator[None]:
    """Left alone, OSMnx retries a busy server for ever, and takes half a reply for a whole one."""
    busy: list[Any] = []

    def check(reply: Any, **_: Any) -> None:
        if reply.request.method != "POST" or reply.is_redirect:
            return
        if reply.status_code in (429, 504) and len(busy) < _BUSY_REPLIES:
            busy.append(reply)
        elif not reply.ok:
            raise _BadReply(f"the server answered {reply.status_code} {reply.reason}")
        elif not isinstance(content := reply.json(), dict) or "elements" not in content:
            raise _BadReply("the reply is not from an Overpass server")
        elif "error" in content.get("remark", ""):
            failure = _TooMuch if re.search("timed out|memory", content["remark"]) else _BadReply
            raise failure(f"the server gave up ({content['remark'].strip('.')})")
        else:
            for element in content["elements"]:
                tagged = element.get("tags", {})
                element["tags"] = {key: tagged[key] for key in tagged.keys() & _TAGS_SHOWN}
            reply.json = lambda: content

    ours = {
        "overpass_url": server,
        "overpass_rate_limit": False,
        **dict.fromkeys(["http_user_agent", "http_referer"], f"geoposs/{version('geoposs')}"),
        "use_cache": False,
        "cache_only_mode": False,
        "requests_kwargs": osmnx.settings.requests_kwargs | {"hooks": {"response": check}},
    }
    theirs = {name: getattr(osmnx.settings, name) for name in ours}
    vars(osmnx.settings).update(ours)
    try:
        yield
    finally:
        vars(osmnx.settings).update(theirs)


def _tags_in_use(found: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    """The same columns for every tile, whichever tags it has."""
    found = found.reset_index().rename(columns={"id": "osm_id"})
    kept = pd.DataFrame(found).reindex(columns=["element", "osm_id", *tags.KEYS])
    types = {"osm_id": "int64"} | dict.fromkeys(["element", *tags.KEYS], TEXT)
    return gpd.GeoDataFrame(kept.astype(types), geometry=found.geometry.array, crs=4326)
