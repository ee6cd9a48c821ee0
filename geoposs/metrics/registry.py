"""The one catalogue of metrics, and the choice of some of them by name."""

import difflib
import math
import re
from collections.abc import Iterable
from functools import cache
from itertools import chain
from numbers import Real
from typing import Any

import pandas as pd

from geoposs.errors import InputError, LimitError
from geoposs.metrics.builtin import Builtin
from geoposs.metrics.families import (
    centrality,
    characters,
    fabric,
    function,
    landscape,
    network,
    stock,
    streetscape,
    terrain,
)
from geoposs.metrics.metric import FAMILIES, Metric, input_of

RADII = (300, 600, 1200, 2400)
LARGEST_RADIUS = 20_000
ON_REQUEST = "momepy"

Choice = str | Metric | Iterable[str | Metric] | None


def _builtins(radii: tuple[int, ...]) -> list[Builtin]:
    return [
        *fabric.SEGMENTS,
        *streetscape.FACADES,
        *streetscape.PLOTS,
        *fabric.BUILDINGS,
        *chain(*zip(*map(centrality.by_metres_within, radii), strict=True)),
        # Least-angle routes cost several times more, so they stop short of the largest radius.
        *chain(*zip(*map(centrality.by_angle_within, radii[:-1] or radii), strict=True)),
        *network.TEXTURE,
        *network.CONTINUITY,
        network.ROAD_CLASS,
        *function.ACCESS,
        *function.USES,
        *function.REGIONAL_ACCESS,
        *stock.DWELLINGS,
        *stock.CENSUS,
        *terrain.RELIEF,
        terrain.SEA_VIEW,
        *landscape.GREENNESS,
        *landscape.DISTANCES,
        landscape.MAJOR_ROADS,
    ]


def catalogue(*, radii: Iterable[float] = RADII, metrics: Choice = None) -> pd.DataFrame:
    """List the built-in metrics by name: family, label, unit, input, reach, meaning and theme.

    `reach` is the distance in metres beyond which nothing can change a segment's value, or
    infinity for a metric that depends on the whole area. A `theme` is a plain name for metrics
    that tend to rise and fall together. `metrics` chooses as it does in `measure`, so
    ``metrics="momepy"`` lists those that are not measured by default.

    `radii` are the distances in metres at which the metrics of the network are listed.

    Examples
    --------
    >>> import geoposs
    >>> geoposs.metrics.catalogue().query("theme == 'greenery'")["label"].tolist()
    ['Green along the street', 'Green within 300 m', 'Distance to green space']
    """
    return describe(choose(metrics, checked_radii(radii), []))


def describe(columns: Iterable[str | Metric]) -> pd.DataFrame:
    """Return the catalogue's row for each of the `columns`, whatever its radius, or each `Metric`.

    A column that the catalogue does not know gets a label made from its name, and is a theme by
    itself: its theme is its name.

    Examples
    --------
    >>> import geoposs
    >>> table = geoposs.metrics.describe(["network_reach_750", "bus_lanes"])
    >>> table["label"].tolist(), table["theme"].tolist()
    (['Street length within 750 m', 'Bus lanes'], ['centrality', 'bus_lanes'])
    """
    items = [columns] if isinstance(columns, str | Metric) else columns
    table = pd.DataFrame(
        map(_row, items),
        columns=["name", "family", "label", "unit", "input", "reach", "meaning", "theme"],
    )
    return table.astype({"reach": float}).set_index("name")


def _row(item: str | Metric) -> tuple[Any, ...]:
    metric = item if isinstance(item, Metric) else built_in(str(item))
    name = metric.name if metric else item
    family, _, rest = str(name).partition("_")
    family, words = (family, rest) if family in FAMILIES else ("", str(name))
    label = words.replace("_", " ").capitalize()
    if metric is None:
        return name, family, label, "", "", math.nan, "", str(name)
    inputs = ", ".join(map(input_of, metric.needs)) or "streets"
    label, theme = metric.label or label, metric.theme or name
    return name, family, label, metric.unit, inputs, metric.reach, metric.meaning, theme


def choose(choice: Choice, radii: tuple[int, ...], own_layers: Iterable[str]) -> list[Metric]:
    """Resolve "all", "momepy", families, metric names and `Metric` objects, in the order given."""
    if choice is None or isinstance(choice, str | Metric):
        choice = [choice or "all"]
    items = list(choice)
    claimed = {need for item in items if isinstance(item, Metric) for need in item.needs}
    known = _builtins(radii)
    for layer in own_layers:
        if layer not in claimed:
            known += landscape.of_own_layer(layer)

    chosen: dict[str, Metric] = {}
    for item in items:
        for metric in [item] if isinstance(item, Metric) else [*_named(str(item), known)]:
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


def _named(name: str, known: list[Builtin]) -> list[Builtin]:
    """A name without its radius, such as network_reach, stands for every radius."""
    key = name.strip().lower()
    if key == ON_REQUEST:
        return characters.CHARACTERS
    found = [
        metric
        for metric in known
        if key in ("all", metric.family, metric.name.lower())
        or metric.name == f"{key}_{metric.radius}"
    ]
    if found:
        return found
    if metric := built_in(key):
        checked_radii(metric.radius or 1)
        return [metric]
    names = [metric.name for metric in [*known, *characters.CHARACTERS]]
    close = difflib.get_close_matches(key, [*FAMILIES, ON_REQUEST, *names], 1)
    hint = f"Did you mean {close[0]}? " if close else ""
    raise InputError(
        f"There is no metric or family named '{name}'. {hint}The families are "
        f"{', '.join(FAMILIES)}; `geoposs metrics` lists every metric."
    )


@cache
def built_in(name: str) -> Builtin | None:
    """The package's own metric of that name, at any radius, if there is one."""
    if layer := re.fullmatch(r"landscape_layer_(\w+)_(distance|count)", name):
        known = landscape.of_own_layer(layer[1])
    else:
        radius = re.fullmatch(r"network_\w+_([1-9]\d*)", name)
        known = [*_builtins((int(radius[1]) if radius else 1,)), *characters.CHARACTERS]
    return next((metric for metric in known if metric.name == name), None)


def reach_text(reach: float) -> str:
    return "whole area" if math.isinf(reach) else f"{reach:,.0f} m"
