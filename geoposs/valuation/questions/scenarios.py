"""What a change to the streets' metrics would do to their values, with location held fixed."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import geopandas as gpd
import numpy as np
import pandas as pd
from scipy.special import ndtri

from geoposs.errors import InputError, warn
from geoposs.market.effects.effects import Effect
from geoposs.metrics import measure
from geoposs.steps.fitting import metric_names
from geoposs.streets.crs import to_metric
from geoposs.streets.frontage import is_fronted
from geoposs.valuation.asking import (
    answer_to,
    level_of,
    per_cent,
)
from geoposs.valuation.questions.drivers import slope_draws

if TYPE_CHECKING:
    from geoposs.valuation.valuation import Valuation

OUTCOMES = ("rises", "undetectable", "falls", "unchanged")
# A segment whose middle has moved further than this is new, or was cut anew.
_SAME_METRES = 1.0
_CHUNK_ROWS = 20_000


def what_if(
    valuation: "Valuation",
    changed_streets: gpd.GeoDataFrame,
    *,
    directions: Mapping[str, int] | None = None,
    dwellings: str | None = None,
    level: float | None = None,
    seed: int = 0,
) -> gpd.GeoDataFrame:
    """Say how values would differ on streets that were measured again with a change.

    This assumes that the effects of `drivers` are causes, and that location and the market
    stay as they are. ``change``, ``low`` and ``high`` are in the money of ``value_money``.
    ``outcome`` is "undetectable" where the range holds zero, and ``beyond`` names a metric that
    leaves the range that the city shows. ``attrs["total"]`` sums the change over one home on
    each fronted segment, or over as many as the column `dwellings` gives.

    `directions` states that a metric can only raise (1) or only lower (-1) a price. Its
    estimate then counts even if it is not supported.

    >>> lower = valuation.streets.assign(fabric_height=valuation.streets["fabric_height"] * 0.9)
    >>> valuation.what_if(lower).attrs["total"]["change"] > 0
    True
    """
    changed, level = changed_streets, level_of(valuation, level)
    effects = valuation.effects
    directions = checked_directions(
        {**effects.directions, **(directions or {})}, [e.name for e in effects.metrics]
    )
    measured = changed if metric_names(changed.columns) else measure(changed)
    tested = _present([e for e in effects.metrics if np.isfinite(e.error)], measured)
    before, is_new = _counterparts(valuation, changed)
    old = valuation.streets.iloc[before]
    steps = np.zeros((len(changed), len(tested)))
    beyond = np.full(len(changed), None)
    for at, effect in enumerate(tested):
        values, was = measured[effect.name].to_numpy(float, na_value=np.nan), old[effect.name]
        steps[:, at] = np.nan_to_num(effect.shaped(values) - effect.shaped(was))
        seen = valuation.streets[effect.name].astype(float)
        slack = 0.02 * (effect.high - effect.low)
        beyond[(values < seen.min() - slack) | (values > seen.max() + slack)] = effect.name
    steps[np.abs(steps) < 1e-9] = 0
    if count := int(pd.notna(beyond).sum()):
        warn(
            f"On {count:,} segments the change goes beyond anything that the city shows, so only "
            "the part within its range is valued. The column 'beyond' names the metric."
        )

    rng = np.random.default_rng(seed)
    slopes, doubts = _slopes(valuation, tested, directions, rng)
    value = old["value_money"].to_numpy(float)
    noise = ndtri((rng.permutation(slopes.shape[1]) + 0.5) / slopes.shape[1])
    tails = [(1 - level) / 2, (1 + level) / 2]

    def outcome(step: np.ndarray) -> np.ndarray:
        """The log change and its bounds. Of the unproven metrics, the most doubtful one counts."""
        doubt = np.max(np.abs(step) * doubts, axis=1, initial=0)
        draws = step @ slopes + doubt[:, None] * noise
        return np.vstack([step @ slopes.mean(axis=1), np.quantile(draws, tails, axis=1)])

    moved, found = np.flatnonzero(steps.any(axis=1)), np.zeros((3, len(changed)))
    for rows in np.array_split(moved, 1 + len(moved) // _CHUNK_ROWS):
        found[:, rows] = outcome(steps[rows])
    change, low, high = value * np.expm1(found)
    verdict = np.where(low > 0, 0, np.where(high < 0, 2, np.where(steps.any(axis=1), 1, 3)))
    columns = {
        "change": change,
        "low": low,
        "high": high,
        "change_percent": per_cent(found[0]),
        "outcome": pd.Categorical.from_codes(verdict, OUTCOMES),
        "beyond": beyond,
        "new": is_new,
        "fronted": is_fronted(old),
    }
    answer = gpd.GeoDataFrame(columns, changed.index, geometry=changed.geometry.array)
    homes = _homes(changed, dwellings, is_fronted(old).astype(float))
    centre, *bounds = outcome(((homes * value) @ steps)[None])[:, 0]
    total = homes @ change + np.array([centre, *bounds]) - centre
    sums = dict(zip(("change", "low", "high"), total.tolist(), strict=True))
    return answer_to("what_if", answer, total=sums)


def checked_directions(directions: Mapping[str, int], metrics: list[str]) -> dict[str, int]:
    for name, sign in directions.items():
        if name not in metrics or sign not in (-1, 1):
            raise InputError(
                f"directions gives a metric's column and 1 (more is dearer) or -1 (more is "
                f"cheaper), as in {{{next(iter(metrics), 'name')!r}: -1}}; got {name!r}: {sign!r}."
            )
    return {name: int(sign) for name, sign in directions.items()}


def _present(effects: list[Effect], changed: pd.DataFrame) -> list[Effect]:
    absent = [effect for effect in effects if effect.name not in changed]
    if needed := [effect.name for effect in absent if effect.supported]:
        raise InputError(
            f"The changed streets lack {', '.join(needed)}, which bear on value. Measure them with "
            "the same layers as the streets that were valued."
        )
    if absent:
        warn(f"{len(absent)} metrics, such as {absent[0].name}, are absent, so taken as unchanged.")
    return [effect for effect in effects if effect.name in changed]


def _counterparts(
    valuation: "Valuation", changed: gpd.GeoDataFrame
) -> tuple[np.ndarray, np.ndarray]:
    """For each changed street, the row of the one that was there, and whether it is new."""
    if valuation.layout.is_of(changed):
        return np.arange(len(changed)), np.zeros(len(changed), bool)
    lines = to_metric(changed[[changed.geometry.name]], valuation.layout.crs, "changed streets")
    middles = lines.interpolate(0.5, normalized=True).to_numpy()
    before, metres = valuation.layout.nearest(middles, np.ones(len(valuation.streets), bool), 2_000)
    if (before < 0).any():
        raise InputError(
            f"{(before < 0).sum():,} changed streets lie over 2 km from any that was valued, "
            "so their location is unknown. Leave them out, or value a wider area."
        )
    return before, metres > _SAME_METRES


def _slopes(
    valuation: "Valuation",
    tested: list[Effect],
    directions: Mapping[str, int],
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """Draws of the slopes that count, and for the others, how large they could be."""
    effects = valuation.effects
    drawn = slope_draws(effects, rng)
    supported = dict(zip((e.name for e in effects.supported), drawn, strict=True))
    slopes, doubts = np.zeros((len(tested), drawn.shape[1])), np.zeros(len(tested))
    for at, effect in enumerate(tested):
        sign = directions.get(effect.name, 0)
        if effect.supported and effect.slope * sign >= 0:
            draws = supported[effect.name]
            slopes[at] = sign * np.maximum(sign * draws, 0) if sign else draws
        elif sign:  # the estimate, or no effect where it falls on the forbidden side
            shares = (rng.permutation(slopes.shape[1]) + 0.5) / slopes.shape[1]
            slopes[at] = sign * np.maximum(sign * effect.slope + effect.error * ndtri(shares), 0)
        else:
            doubts[at] = effect.error
    return slopes, doubts


def _homes(changed: pd.DataFrame, column: str | None, default: np.ndarray) -> np.ndarray:
    if column is None:
        return default
    if column not in changed or changed[column].dtype.kind not in "iuf":
        raise InputError("dwellings names a numeric column of the changed streets: homes on each.")
    return changed[column].fillna(0).to_numpy(float)
