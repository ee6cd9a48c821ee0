"""What a change to the streets' metrics would do to their values, with location held fixed."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import geopandas as gpd
import numpy as np
import pandas as pd
from scipy import sparse
from scipy.optimize import isotonic_regression
from scipy.special import ndtri

from geoposs.errors import InputError, warn
from geoposs.market.effects.curves import Curve, numbers
from geoposs.metrics import measure
from geoposs.steps.fitting import metric_names
from geoposs.streets.crs import to_metric
from geoposs.streets.frontage import is_fronted
from geoposs.valuation.asking import (
    answer_to,
    level_of,
    per_cent,
)
from geoposs.valuation.questions.drivers import normal_draws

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
    leaves the range that sold streets show. ``attrs["total"]`` sums the change over one home on
    each fronted segment, or over as many as the column `dwellings` gives.

    `directions` states that a metric can only raise (1) or only lower (-1) a price. Its
    estimate then counts even if it is not supported.

    `changed_streets` are the valuation's streets with their new metrics. A range holds the truth
    with the chance `level`, which by default is the valuation's. The `seed` sets the draws from
    which ranges are measured.

    >>> lower = valuation.streets.assign(fabric_height=valuation.streets["fabric_height"] * 0.9)
    >>> valuation.what_if(lower).attrs["total"]["change"] > 0
    True
    """
    changed, level = changed_streets, level_of(valuation, level)
    effects = valuation.effects
    directions = checked_directions({**effects.directions, **(directions or {})}, [*effects.curves])
    measured = changed if metric_names(changed.columns) else measure(changed)
    tested = _present({n: c for n, c in effects.curves.items() if c.is_tested}, measured)
    before, is_new = _counterparts(valuation, changed)
    old = valuation.streets.iloc[before]
    steps, beyond = {}, np.full(len(changed), None)
    is_moved, was_sold = np.zeros(len(changed), bool), valuation.streets["own_sales"] > 0
    for name, curve in tested.items():
        values, was = numbers(measured[name]), numbers(old[name])
        slack = np.ptp(curve.knots) * np.array([1e-9, 0.02])
        differs = np.abs(values - was) > slack[0]
        if differs.any():
            now, then = (curve.weights(np.where(differs, each, np.nan)) for each in (values, was))
            steps[name] = now - then
            is_moved |= abs(steps[name]).sum(axis=1) > 0
        seen = valuation.streets[name][was_sold].astype(float)
        is_outside = (values < seen.min() - slack[1]) | (values > seen.max() + slack[1])
        beyond[differs & is_outside] = name
    if count := int(pd.notna(beyond).sum()):
        warn(
            f"On {count:,} segments the change goes beyond anything that sold streets show, so "
            "only the part within its range is valued. The column 'beyond' names the metric."
        )

    drawn = {
        name: _heights(tested[name], directions.get(name, 0), [seed, 1 + at])
        for at, name in enumerate(effects.curves)
        if name in steps and (tested[name].supported or name in directions)
    }
    value, noise = old["value_money"].to_numpy(float), normal_draws(1, [seed, 0, 1])[0]
    noise = ndtri((noise.argsort().argsort() + 0.5) / len(noise))
    tails = [(1 - level) / 2, (1 + level) / 2]

    def outcome(chosen: sparse.csr_array) -> np.ndarray:
        """The log change of sums of rows, with bounds. Unproven metrics add their largest error."""
        draws, doubt = np.zeros((chosen.shape[0], len(noise))), np.zeros(chosen.shape[0])
        for name, step in steps.items():
            if name in drawn:
                draws += chosen @ step @ drawn[name]
            else:
                doubt = doubt.clip(np.linalg.norm(chosen @ step @ tested[name].errors, axis=1))
        bounds = np.quantile(draws + doubt[:, None] * noise, tails, axis=1)
        return np.vstack([draws.mean(axis=1), bounds]).round(12)

    moved, found = np.flatnonzero(is_moved), np.zeros((3, len(changed)))
    for rows in np.array_split(moved, 1 + len(moved) // _CHUNK_ROWS):
        found[:, rows] = outcome(sparse.eye_array(len(changed), format="csr")[rows])
    change, low, high = value * np.expm1(found)
    verdict = np.where(low > 0, 0, np.where(high < 0, 2, np.where(is_moved, 1, 3)))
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
    centre, *bounds = outcome(sparse.csr_array((homes * value)[None]))[:, 0]
    total = homes @ change + np.array([centre, *bounds]) - centre
    sums = dict(zip(("change", "low", "high"), total.tolist(), strict=True))
    if unstable := [name for name in effects.unstable if name in drawn]:
        warn(
            f"This scenario rests on the effect of {', '.join(unstable)}, which is unstable: it "
            "often fails its test without a part of the city or of the period."
        )
    return answer_to("what_if", answer, total=sums, unstable=unstable)


def checked_directions(directions: Mapping[str, int], metrics: list[str]) -> dict[str, int]:
    for name, sign in directions.items():
        if name not in metrics or sign not in (-1, 1):
            raise InputError(
                f"directions gives a metric's column and 1 (more is dearer) or -1 (more is "
                f"cheaper), as in {{{next(iter(metrics), 'name')!r}: -1}}; got {name!r}: {sign!r}."
            )
    return {name: int(sign) for name, sign in directions.items()}


def _present(curves: dict[str, Curve], changed: pd.DataFrame) -> dict[str, Curve]:
    absent = [name for name in curves if name not in changed]
    if needed := [name for name in absent if curves[name].supported]:
        raise InputError(
            f"The changed streets lack {', '.join(needed)}, which bear on value. Measure them with "
            "the same layers as the streets that were valued."
        )
    if absent:
        warn(f"{len(absent)} metrics, such as {absent[0]}, are absent, so taken as unchanged.")
    return {name: curve for name, curve in curves.items() if name in changed}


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


def _heights(curve: Curve, sign: int, seed: list[int]) -> np.ndarray:
    """Posterior draws of a curve, one in each column. With a `sign`, each is made monotone."""
    # Supported curves share their sources of error, and so their draws.
    errors = curve.errors @ normal_draws(
        curve.errors.shape[1], seed[0] if curve.supported else seed
    )
    drawn = curve.heights[:, None] + errors
    if not sign:
        return drawn
    return np.column_stack([isotonic_regression(each, increasing=sign > 0).x for each in drawn.T])


def _homes(changed: pd.DataFrame, column: str | None, default: np.ndarray) -> np.ndarray:
    if column is None:
        return default
    if column not in changed or changed[column].dtype.kind not in "iuf":
        raise InputError("dwellings names a numeric column of the changed streets: homes on each.")
    return changed[column].fillna(0).to_numpy(float)
