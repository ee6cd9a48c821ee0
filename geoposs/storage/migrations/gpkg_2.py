"""GeoPackage format 2, whose market was one archive of Python classes, by name and field."""

import io
import json
import zipfile
import zlib
from typing import Any

import geopandas as gpd
import numpy as np

from geoposs.errors import InputError
from geoposs.io.files import PathLike
from geoposs.storage.arrays import without_arrays
from geoposs.storage.fields import to_json
from geoposs.storage.migrations.effects_2 import as_curves
from geoposs.streets.crs import metric_crs
from geoposs.streets.towns import town_name

MARKET = "appraisal"
_KINDS = {
    "Number": "number",
    "Kind": "category",
    "Constant": "constant",
    "Slopes": "slopes",
    "Levels": "levels",
    "Curve": "curve",
    "Lattice": "lattice",
    "Streets": "graph",
}
_OPTIONS = (
    "traits dwelling_type max_distance features directions method distributions classes "
    "block_size seed"
)


def migrated(
    record: dict[str, Any],
    streets: gpd.GeoDataFrame | None,
    sales: gpd.GeoDataFrame | None,
    path: PathLike,
) -> dict:
    if streets is None:
        return record
    try:
        old = _unpacked(record[MARKET])
    except (KeyError, TypeError, ValueError, OSError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"The valuation in {path} is damaged. Value the streets again.") from error
    # The market's metres were not noted. They followed from the streets, as those were written.
    written_in = json.loads(record["layout"])["tables"]["streets"]["geometry"]["crs"]
    lines = streets[[streets.geometry.name]]
    crs = metric_crs(lines.to_crs(written_in) if lines.crs else lines.set_crs(written_in))
    described = {
        **{name: old[name] for name in ("home", "date", "level", "per_area")},
        "market": _market(old["market"], old["latest"], crs.to_wkt()),
        "effects": as_curves(old["effects"], streets, old["level"]),
    }
    arrays: dict[str, bytes] = {}
    valuation = to_json(without_arrays(described, "valuation", arrays))
    options = {name: old["options"][name] for name in _OPTIONS.split()}
    parameters = to_json(
        json.loads(record["parameters"]) | {"value": options, "town": town_name(sales, streets)}
    )
    return record | arrays | {"valuation": valuation, "parameters": parameters}


def _unpacked(packed: bytes) -> dict[str, Any]:
    def plain(part: dict[str, Any]) -> Any:
        if part.keys() == {"$array"}:
            return arrays[part["$array"]]
        if part.keys() != {"$class", "$data"}:
            return part
        name, held = part["$class"], part["$data"]
        if name == "Booster":
            return np.frombuffer(zlib.compress(json.dumps(held).encode(), 1), np.uint8)
        if name == "Tails":
            return held["quantiles"]
        return {"kind": _KINDS[name], **held} if name in _KINDS else held

    with np.load(io.BytesIO(packed), allow_pickle=False) as arrays:
        return json.loads(zlib.decompress(arrays["outline"]), object_hook=plain)


def _market(old: dict[str, Any], latest: str | None, crs: str) -> dict[str, Any]:
    estimator, trees = old["estimator"], old["estimator"]["trees"]
    return {
        "ground": old["ground"] | {"crs": crs},
        "traits": old["dwellings"]["traits"],
        "sample": old["dwellings"]["sample"],
        "addresses": {"points": old["addresses"], "sales": old["sales_at_address"]},
        "time": {"latest": latest} | {name: old[name] for name in ("span", "volatility", "trend")},
        "level": estimator["level"],
        "explained": estimator["explained"],
        "variances": old["variances"],
        "patch_of_segment": estimator["field"]["patch_of_segment"],
        "patches": [
            {"terms": each["terms"], "coefficients": each["coefficients"], "draws": each["errors"]}
            for each in estimator["field"]["patches"]
        ],
        "interplay": None,
        "trees": [
            {"booster": booster, "share": share, "sees_field": not at}
            for at, (booster, share) in enumerate(
                zip(trees["boosters"], trees["blend"], strict=True)
            )
        ],
        "premises": None,
        "street_errors": old["street_errors"],
        "home_errors": old["home_errors"],
        "holdout": old["trial"],
    }
