"""GeoPackage format 3, to which the formats before it are brought first."""

import json
from collections.abc import Callable
from typing import Any

import numpy as np

from geoposs.sales.status import checked_screens
from geoposs.storage.arrays import with_arrays, without_arrays
from geoposs.storage.fields import to_json


def _diagnostics(items: dict[str, Any]) -> None:
    """``moran_p`` took pooled medians for independent, and ``drivers`` held untested SHAP."""
    summary = items.get("summary", {})
    summary.pop("moran_p", None)
    for old, new in (("moran_shuffled_p", "moran_p"), ("drivers", "importance")):
        if old in summary:
            summary[new] = summary.pop(old)


def _with_reading(items: dict[str, Any]) -> None:
    """How the sales were read stood partly in the summary, and partly among the parameters."""
    if "valuation" not in items:
        return
    summary, asked = items["summary"], items["parameters"]["value"]
    told = ("columns", "units", "words", "location", "crs", "decimal", "currency", "source")
    keep = asked.get("keep", None)
    was_filtered = "left out by the where option" in summary.get("rows_set_aside", ())
    items["valuation"]["reading"] = {
        **{name: fact for name, fact in summary.get("reading", {}).items() if name in told},
        "kept": checked_screens(keep),
        "rents": summary.get("rents", False),
        "where": None if was_filtered else [],  # the conditions themselves were not stored
        "traits": [*asked["traits"], *asked.get("assessments", ())],
        "dwelling_type": asked["dwelling_type"],
        "max_distance": asked["max_distance"],
        "rules": asked.get("rules", {}),
    }
    items["parameters"].setdefault("attach", {}).setdefault("used", summary["sales_used"])


def _market(items: dict[str, Any]) -> None:
    """Its bases had no spare coefficients, and its trees counted in the streets' values."""
    if not (market := items.get("valuation", {}).get("market")):
        return
    for patch in market["patches"]:
        if patch["terms"][-1]["name"] == "ranges":  # an effect of each sale, which no home had
            count = len(patch["terms"].pop()["bases"][0]["keys"])
            patch["coefficients"] = patch["coefficients"][:-count]
        for term in patch["terms"]:
            term["bases"] = [basis | {"spare": 0} for basis in term["bases"]]
    buildings = market.pop("premises")
    market["buildings"] = buildings and buildings | {"effect": buildings["worth"], "absorption": 0}
    market["interactions"] = market.pop("interplay")
    market["trees"] = [trees | {"in_streets": True} for trees in market["trees"]]
    market["in_city"] = np.ones(len(market["explained"]), bool)
    market["home_errors"]["floor"] = 0.0
    market["setting"] = {"traits": [], "points": np.empty((0, 2)), "values": np.empty((0, 0))}


def _effects(items: dict[str, Any]) -> None:
    """It had no detectable effects, no stability, no joint tests of themes and no partition."""
    if valuation := items.get("valuation"):
        for curve in valuation["effects"]["curves"]:
            curve |= {"detectable": np.nan, "stability": [np.nan, np.nan]}
        valuation["effects"]["themes"], valuation["partitions"] = {}, {}


#: Each step rewrites, in place, the record's ``summary``, ``parameters`` and any ``valuation``.
#: It gets them as nested dicts with their arrays, laid out as format 3 had them.
STEPS: list[Callable[[dict[str, Any]], None]] = [_diagnostics, _with_reading, _market, _effects]


def migrated(record: dict[str, Any]) -> dict[str, Any]:
    names: list[str] = [name for name in ("summary", "parameters", "valuation") if name in record]
    items = {name: with_arrays(json.loads(record[name]), record) for name in names}
    for step in STEPS:
        step(items)
    arrays: dict[str, bytes] = {}
    texts = {name: to_json(without_arrays(item, name, arrays)) for name, item in items.items()}
    return record | arrays | texts
