"""The streets as an interactive map needs them: by column, rounded and compressed."""

import base64
import gzip
import json
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from geoposs.report.maps import QUIET_WIDTH, SURENESS_WIDTHS, sureness_theme
from geoposs.report.themes import Theme, street_themes
from geoposs.report.wording import market, metric_labels, range_name, target_name
from geoposs.streets.columns import class_columns, meaning_of
from geoposs.streets.frontage import street_names

# At about 55 bytes each, this many make a page of 8 MB.
MOST_SEGMENTS = 150_000
_DRIVERS_PER_STREET = 4


def payload(
    streets: gpd.GeoDataFrame,
    lines: np.ndarray,
    unit: float,
    shap: pd.DataFrame | None,
    *,
    fewest_sales: int = 0,
) -> str:
    """Pack the streets, drawn as `lines` to the nearest `unit`, as base64 of gzipped JSON.

    Base64 also means that no name can be taken for markup or for a template. A segment with fewer
    than `fewest_sales` pooled sales shows neither their number nor their distribution.
    """
    doubt = sureness_theme(streets)
    content = {
        **_geometry(lines, unit),
        "themes": [_theme(theme, streets) for theme in street_themes(streets)],
        "sureness": doubt and _theme(doubt, streets) | {"widths": SURENESS_WIDTHS},
        "quietWidth": QUIET_WIDTH,
        "names": street_names(streets).tolist(),
        "ids": [str(label) for label in streets.index],
        "market": market(meaning_of(streets)),
        "target": target_name(streets),
        "rangeName": range_name(streets),
        "fewestSales": fewest_sales,
        **_estimates(streets),
        **_evidence(streets, fewest_sales),
        **_drivers(streets, shap),
    }
    text = json.dumps(content, separators=(",", ":"), allow_nan=False)
    return base64.b64encode(gzip.compress(text.encode(), 6, mtime=0)).decode()


def _geometry(lines: np.ndarray, unit: float) -> dict[str, Any]:
    """Each point as a step from the one before: small numbers compress well."""
    parts, owners = shapely.get_parts(shapely.simplify(lines, unit), return_index=True)
    points = np.rint(shapely.get_coordinates(parts) / unit).astype(np.int64)
    return {
        "unit": unit,
        "steps": np.diff(points, axis=0, prepend=[[0, 0]]).ravel().tolist(),
        "sizes": shapely.get_num_coordinates(parts).tolist(),
        "ownerSteps": np.diff(owners, prepend=0).tolist(),
    }


def _theme(theme: Theme, streets: pd.DataFrame) -> dict[str, Any]:
    legend = {key: getattr(theme, key) for key in ("name", "title", "labels", "colours", "quiet")}
    return legend | {"entries": theme.entries(streets).tolist()}


def _estimates(streets: pd.DataFrame) -> dict[str, Any]:
    if "predicted" not in streets:
        return {}
    found = {}
    for name in ("predicted", "value", "lower", "upper"):
        if name in streets:
            found[name] = _listed(streets[name].round(1))
        if (money := f"{name}_money") in streets:
            found[money] = _listed(streets[money].map(lambda price: float(f"{price:.3g}")))
    if "unfamiliar" in streets:
        found["unfamiliar"] = streets["unfamiliar"].isin([True]).astype(int).tolist()
    return found


def _evidence(streets: pd.DataFrame, fewest_sales: int) -> dict[str, Any]:
    names = class_columns(streets, "pi")
    if not names or "n_sales" not in streets:
        return {}
    sales = streets["n_sales"].to_numpy(int, na_value=0)
    withheld = (sales > 0) & (sales < fewest_sales)
    percent = np.rint(100 * streets[names].to_numpy(float, na_value=0)).astype(int)
    percent[withheld] = 0
    return {
        "classes": len(names),
        "sales": _listed(pd.Series(sales, dtype=object).mask(withheld)),
        "pi": percent.ravel().tolist(),
    }


def _drivers(streets: pd.DataFrame, shap: pd.DataFrame | None) -> dict[str, Any]:
    if shap is not None:
        table, names = shap.to_numpy(), shap.columns
        strongest = np.argsort(-np.abs(table), axis=1)[:, :_DRIVERS_PER_STREET]
        effects = np.take_along_axis(table, strongest, axis=1)
    elif "driver_effect" in streets and "driver" in streets:
        codes, names = pd.factorize(streets["driver"])
        strongest, effects = codes[:, None], streets[["driver_effect"]].fillna(0).to_numpy()
    else:
        return {}
    return {
        "metrics": list(metric_labels(names).values()),
        "drivers": strongest.tolist(),
        "effects": effects.astype(float).round(1).tolist(),
    }


def _listed(values: pd.Series) -> list[Any]:
    return values.astype(object).where(values.notna(), None).tolist()
