"""From the files that options name to layers."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any, get_type_hints

import geopandas as gpd
import pandas as pd

from geoposs.cli.input_options import LayerOptions, MapOptions, SalesOptions
from geoposs.errors import InputError, import_extra
from geoposs.io.files import split_source
from geoposs.io.layers import read_layer
from geoposs.io.layers.sources import read_source
from geoposs.io.osm import read_osm
from geoposs.io.osm.download import REACH_METRES, download_osm
from geoposs.io.osm.sorting import CREDIT
from geoposs.sales import Reading
from geoposs.sales.reading import accepted, read_files
from geoposs.streets.crs import require_crs

_CONNECT_SECONDS = 15


def files_named(*groups: LayerOptions | MapOptions | SalesOptions) -> list[str]:
    """The input files that these options name, for `check_distinct`."""
    paths = []
    for group in groups:
        for name, hint in get_type_hints(type(group), include_extras=True).items():
            if hint.__metadata__[0].metavar == "FILE" and (given := getattr(group, name)):
                entries = given if isinstance(given, list) else [given]
                keyed = name in ("places", "landscape", "layer")
                paths += [_keyed(entry)[1] if keyed else str(entry) for entry in entries]
    return paths


def _keyed(entry: str) -> tuple[str, str]:
    """Split KEY=FILE, unless the whole is the name of a file."""
    key, _, path = entry.partition("=")
    with suppress(InputError):
        split_source(entry)
        return "", entry
    return (key, path) if path else ("", entry)


def sales_from(options: SalesOptions, *, needs_place: bool = True) -> gpd.GeoDataFrame:
    named = asdict(options)
    if not (files := named.pop("sales")):
        raise InputError("No sales were given. Name their file with --sales.")
    return accepted(read_files(files, Reading(), needs_place=needs_place, **named)[0])


def placing_from(options: LayerOptions, mapped: gpd.GeoDataFrame | None) -> dict[str, Any]:
    """What helps to place sales, as arguments of `value`. `mapped` are an extract's addresses."""
    return {
        "addresses": read_layer(options.addresses, name="addresses")
        if options.addresses
        else mapped,
        "zones": read_layer(options.zones, name="zones") if options.zones else None,
        "names": read_source(Path(options.names), name="names") if options.names else None,
    }


def layers_from(
    options: LayerOptions, client: Any, sales: gpd.GeoDataFrame | None = None
) -> tuple[gpd.GeoDataFrame, dict[str, Any]]:
    """Return the streets and the arguments for `measure`, with those for `value` as ``placing``.

    `sales` give the extent to download. The streets' ``attrs["sources"]`` lists the credits due.
    """
    _check_sources(options)
    layers: dict[str, Any] = {}
    if options.streets:
        layers["streets"] = read_layer(options.streets, name="streets")
    for name in ("buildings", "dwellings", "census", "parcels"):
        if path := getattr(options, name):
            layers[name] = _layer(path, name)

    by_kind = [
        f"{kind}={path}"
        for kind in ("green", "water", "coast")
        for path in getattr(options, kind) or []
    ]
    for name, given in (
        ("places", options.places),
        ("landscape", (options.landscape or []) + by_kind),
    ):
        if given:
            layers[name] = _together(given, name)

    mapped = _from_openstreetmap(options, sales, layers.get("streets"))
    uses_map = bool(mapped.keys() - layers.keys())
    placing = placing_from(options, mapped.pop("addresses", None))
    layers = mapped | layers
    if "streets" not in layers:
        raise InputError("OpenStreetMap has no street there. Give them with --streets.")
    layers["streets"].attrs["sources"] = [*(options.credit or []), *([CREDIT] if uses_map else [])]

    measuring = layers | {
        "layers": dict(map(_own_layer, options.layer or [])),
        "elevation": options.elevation,
        "metrics": options.metric,
        "work_dir": options.work_dir,
        "client": client,
        "placing": placing,
    }
    if options.radius:
        measuring["radii"] = options.radius
    return measuring.pop("streets"), measuring


def _check_sources(options: LayerOptions) -> None:
    if options.osm and options.download:
        raise InputError("--osm and --download both give OpenStreetMap's layers. Choose one.")
    if options.boundary and not (options.osm or options.download):
        raise InputError("--boundary cuts OpenStreetMap's layers. Give --osm or --download.")
    if options.overpass and not options.download:
        raise InputError("--overpass names the server for --download. Give that too.")
    if not (options.streets or options.osm or options.download):
        raise InputError(
            "There are no streets. Give --streets, --osm or --download. Extracts for --osm can be "
            "had from download.geofabrik.de or extract.bbbike.org. To value homes from the "
            "sales' points alone, run: geoposs homes homes.csv --sales sales.csv"
        )


def _from_openstreetmap(
    options: LayerOptions, sales: gpd.GeoDataFrame | None, streets: gpd.GeoDataFrame | None
) -> dict[str, gpd.GeoDataFrame]:
    if options.osm:
        by_number = sales is not None and not options.addresses and sales.geometry.isna().any()
        return read_osm(options.osm, boundary=options.boundary, addresses=by_number)
    if not options.download:
        return {}
    if (
        streets is None
        and not options.boundary
        and sales is not None
        and sales.geometry.isna().all()
    ):
        raise InputError("The sales have no points to download around. Give the town's --boundary.")
    return download_osm(
        around=sales if streets is None else streets,
        boundary=options.boundary,
        reach=max([REACH_METRES, *(options.radius or [])]),
        server=options.overpass,
        cache=options.work_dir,
    )


def _layer(path: str, name: str) -> gpd.GeoDataFrame | Path:
    """A folder of GeoParquet stays a path, so that it is read tile by tile."""
    is_partitioned = Path(path).is_dir() and any(Path(path).rglob("*.parquet"))
    return Path(path) if is_partitioned else read_layer(path, name=name)


def _together(given: list[str], name: str) -> gpd.GeoDataFrame | Path:
    if len(given) == 1 and Path(given[0]).exists():
        return _layer(given[0], name)
    parts = []
    for entry in given:
        kind, path = _keyed(entry)
        part = read_layer(path, name=name)
        require_crs(part, f"{name} ({path})")
        part = part.set_geometry(part.geometry.rename("geometry")).to_crs(4326)
        parts.append(part.assign(kind=kind) if kind else part)
    return pd.concat(parts, ignore_index=True)


def _own_layer(entry: str) -> tuple[str, gpd.GeoDataFrame | Path]:
    name, _, path = entry.partition("=")
    if not path:
        raise InputError(f"--layer takes NAME=FILE, such as trees=trees.gpkg; got {entry!r}.")
    return name, _layer(path, name)


@contextmanager
def client_of(address: str | None) -> Iterator[Any]:
    if address is None:
        yield None
        return
    try:
        client = import_extra("distributed", "dask").Client(address, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address} ({error}). Start one, or correct the address."
        ) from error
    with client:
        yield client
