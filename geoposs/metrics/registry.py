"""The one catalogue of metrics, and the choice of some of them by name."""

import csv
import difflib
import importlib
import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from numbers import Real
from typing import Any

import pandas as pd

from geoposs.errors import InputError, LimitError
from geoposs.metrics.metric import FAMILIES, Metric, Scene

RADII = (300, 600, 1200, 2400)
LARGEST_RADIUS = 20_000

# A distance to a coast or a centre holds far from the few features that it is measured to.
_BEYOND_COVERAGE = ("landscape.distances", "terrain.sea_view", "function.regional_access")

Choice = str | Metric | Iterable[str | Metric] | None


@dataclass(frozen=True)
class Builtin:
    """A function of this package, imported (and with it numba or momepy) on first call."""

    path: str

    def __call__(self, scene: Scene) -> Any:
        module, _, function = self.path.partition(".")
        return getattr(importlib.import_module(f"geoposs.metrics.{module}"), function)(scene)


def catalogue(*, radii: Iterable[float] = RADII) -> pd.DataFrame:
    """List the built-in metrics by name: family, label, unit, input, reach and meaning.

    `reach` is the distance in metres beyond which nothing can change a segment's value, or
    infinity for a metric that depends on the whole area.
    """
    return _table(_builtins(checked_radii(radii)))


def describe(columns: Iterable[str]) -> pd.DataFrame:
    """Return the catalogue's row for each column, whatever its radius.

    A column that the catalogue does not know, such as a metric of your own, gets a label made
    from its name, and empty text elsewhere.
    """
    names = [columns] if isinstance(columns, str) else list(columns)
    table = _table(metric for name in dict.fromkeys(names) if (metric := _find(name)))
    table = table.reindex(pd.Index(names, name="name"))
    for name in table.index[table["label"].isna()]:
        family, _, rest = str(name).partition("_")
        family, words = (family, rest) if family in FAMILIES else ("", str(name))
        table.loc[name, ["family", "label"]] = [family, words.replace("_", " ").capitalize()]
    return table.fillna({"unit": "", "input": "", "meaning": ""})


def choose(choice: Choice, radii: tuple[int, ...], own_layers: Iterable[str]) -> list[Metric]:
    """Resolve "all", families, metric names and `Metric` objects, in the order given."""
    if choice is None or isinstance(choice, str | Metric):
        choice = [choice or "all"]
    items = list(choice)
    claimed = {need for item in items if isinstance(item, Metric) for need in item.needs}
    known = _builtins(radii)
    for layer in own_layers:
        if layer not in claimed:
            known += _layer_metrics(layer)

    chosen: dict[str, Metric] = {}
    for item in items:
        for metric in [item] if isinstance(item, Metric) else _named(str(item), known):
            if chosen.setdefault(metric.name, metric) != metric:
                raise InputError(f"Two different metrics are named {metric.name}. Rename yours.")
    if not chosen:
        raise InputError("No metric was chosen. Name some, or leave `metrics` out to get all.")
    return list(chosen.values())


def checked_radii(radii: Iterable[float] | float) -> tuple[int, ...]:
    given: list[Any] = list(radii) if isinstance(radii, Iterable) else [radii]
    if not given or not all(isinstance(r, Real) and float(r) >= 1 and r % 1 == 0 for r in given):
        raise InputError(f"Radii must be whole, positive numbers of metres, not {radii!r}.")
    if max(given) > LARGEST_RADIUS:
        raise LimitError(
            f"A radius of {max(given):,.0f} m is beyond the limit of {LARGEST_RADIUS:,} m: time "
            "grows with the square of the radius. Choose a smaller one."
        )
    return tuple(sorted({int(radius) for radius in given}))


def radius_of(metric: Metric) -> int | None:
    if isinstance(metric.compute, Builtin) and metric.compute.path.startswith("centrality."):
        return int(metric.name.rpartition("_")[2])
    return None


def _named(name: str, known: list[Metric]) -> list[Metric]:
    """A name without its radius, such as network_reach, stands for every radius."""
    key = name.strip().lower()
    found = [
        metric
        for metric in known
        if key in ("all", metric.family, metric.name.lower())
        or metric.name == f"{key}_{radius_of(metric)}"
    ]
    if found:
        return found
    if metric := _find(key):
        return [metric]
    close = difflib.get_close_matches(key, [*FAMILIES, *(metric.name for metric in known)], 1)
    hint = f"Did you mean {close[0]}? " if close else ""
    raise InputError(
        f"There is no metric or family named '{name}'. {hint}The families are "
        f"{', '.join(FAMILIES)}; `geoposs metrics` lists every metric."
    )


def _find(name: str) -> Metric | None:
    if layer := re.fullmatch(r"landscape_layer_(\w+)_(distance|count)", str(name)):
        return next(metric for metric in _layer_metrics(layer[1]) if metric.name == name)
    for row in _rows():
        if match := re.fullmatch(row["name"].replace("{r}", r"([1-9]\d*)"), str(name)):
            return _metric(row, *checked_radii(int(match[1]) if match.groups() else 1))
    return None


@cache
def _rows() -> list[dict[str, str]]:
    text = files("geoposs.metrics").joinpath("templates/catalogue.csv").read_text("utf-8")
    return list(csv.DictReader(text.splitlines()))


def _builtins(radii: tuple[int, ...]) -> list[Metric]:
    # Least-angle routes cost several times more, so they stop short of the largest radius.
    angular_radii = radii[:-1] or radii
    metrics = []
    for row in _rows():
        own_radii = angular_radii if row["function"] == "centrality.by_angle" else radii
        metrics += [_metric(row, r) for r in (own_radii if "{r}" in row["name"] else radii[:1])]
    return metrics


def _metric(row: dict[str, str], radius: int) -> Metric:
    return Metric(
        row["name"].format(r=radius),
        Builtin(row["function"]),
        needs=tuple(row["needs"].split()),
        reach=float({"r": radius, "2r": 2 * radius}.get(row["reach"]) or row["reach"]),
        label=row["label"].format(r=f"{radius:,}"),
        unit=row["unit"],
        meaning=row["meaning"].format(r=f"{radius:,}"),
        beyond_coverage=row["function"] in _BEYOND_COVERAGE,
    )


def _layer_metrics(layer: str) -> list[Metric]:
    """What is measured of a user's layer that none of their own metrics reads."""
    words, compute = layer.replace("_", " "), Builtin("landscape.own_layers")
    distance = Metric(
        f"landscape_layer_{layer}_distance",
        compute,
        needs=(layer,),
        reach=5000,
        label=f"Distance to {words}",
        unit="m",
        meaning=f"Straight distance to the nearest feature of {words}, up to 5,000 m",
        beyond_coverage=True,
    )
    count = Metric(
        f"landscape_layer_{layer}_count",
        compute,
        needs=(layer,),
        reach=300,
        label=f"{words.capitalize()} within 300 m",
        unit="features",
        meaning=f"Features of {words} within 300 m of its middle",
    )
    return [distance, count]


def input_of(need: str) -> str:
    """Word a need as users know it: by the column they give, not the one derived from it."""
    layer, _, part = need.partition(".")
    given = {"road_class": "highway", "non_residential": "use", "house": "dwelling_type"}
    return f"{layer} ({given.get(part, part)})" if part else layer


def _table(metrics: Iterable[Metric]) -> pd.DataFrame:
    rows = [
        {
            "name": metric.name,
            "family": metric.family,
            "label": metric.label,
            "unit": metric.unit,
            "input": ", ".join(map(input_of, metric.needs)) or "streets",
            "reach": metric.reach,
            "meaning": metric.meaning,
        }
        for metric in metrics
    ]
    columns = ["name", "family", "label", "unit", "input", "reach", "meaning"]
    return pd.DataFrame(rows, columns=columns).astype({"reach": float}).set_index("name")


def reach_text(reach: float) -> str:
    return "whole area" if math.isinf(reach) else f"{reach:,.0f} m"
