"""The effects in per cent and in money: for the city, and as each street's reasons."""

from collections.abc import Hashable
from typing import TYPE_CHECKING, Literal

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from geoposs.errors import InputError
from geoposs.market.effects.effects import LEAST_DISTINCT, Effect, Effects
from geoposs.metrics import describe
from geoposs.valuation.asking import (
    answer_to,
    level_of,
    per_cent,
)

if TYPE_CHECKING:
    from geoposs.valuation.valuation import Valuation

LOCATION = "location"
SUPPORTED, SMOOTH, UNDETECTED = "supported", "supported, but smooth", "not detected"
LIKE_LOCATION, UNTESTED = "indistinguishable from location", "too little variation to test"
_DRAWS = 400


def typical_value(valuation: "Valuation") -> float:
    """The city's typical value: the geometric mean over the length of its fronted streets."""
    return float(
        np.exp(np.average(np.log(valuation.streets["value_money"]), weights=valuation.frontage))
    )


def reasons(valuation: "Valuation", segment: Hashable | None = None) -> pd.DataFrame | pd.Series:
    """Add up from the city's ``typical`` value to each street's ``value``, in money.

    Between the two stand the supported themes and ``location``. With the index label of a
    `segment`, returns that row.

    >>> parts = valuation.reasons(0)
    >>> bool(abs(parts.drop("value").sum() - parts["value"]) < 0.01)
    True
    """
    if segment is not None and segment not in valuation.streets.index:
        raise InputError(f"No segment has the index label {segment!r}. Give the label of one.")
    typical, value = typical_value(valuation), valuation.streets["value_money"].to_numpy(float)
    whole, parts = (
        np.log(value / typical),
        _by_theme(
            valuation, valuation.effects.contributions(valuation.streets, valuation.frontage)
        ),
    )
    parts[LOCATION] = whole - parts.sum(axis=1)
    # The logarithmic mean turns factors that multiply into sums that add up exactly.
    per_log = typical * np.divide(np.expm1(whole), whole, out=np.ones(len(whole)), where=whole != 0)
    table = parts.mul(per_log, axis=0).assign(value=value)
    table.insert(0, "typical", typical)
    return answer_to("reasons", table if segment is None else table.loc[segment])


def drivers(
    valuation: "Valuation", by: Literal["theme", "metric"] = "theme", *, level: float | None = None
) -> pd.DataFrame:
    """Say what about a street moves the price of the same home, once location is taken out.

    ``effect`` is the difference in per cent between a street that is low in the metric
    (``from``, its first decile) and one that is high (``to``, its ninth), with a range from
    ``low`` to ``high``. ``supported`` is True where it beats placebo maps as smooth as itself,
    allowing for the number of tests. ``share`` is its part in the differences between streets.
    A theme speaks through the ``metric`` that leads it, and the last theme is location.

    >>> valuation.drivers().index[-1]
    'location'
    >>> bool(valuation.drivers(by="metric").loc["fabric_height", "effect"] < 0)
    True
    """
    level = level_of(valuation, level)
    if by not in ("theme", "metric"):
        raise InputError(f"by is 'theme' or 'metric'; got {by!r}.")
    effects, parts = (
        valuation.effects,
        valuation.effects.contributions(valuation.streets, valuation.frontage),
    )
    location = np.log(valuation.streets["value_money"] / typical_value(valuation)) - parts.sum(
        axis=1
    )
    sizes = _by_theme(valuation, parts).assign(**{LOCATION: location}).abs().T @ valuation.frontage
    shares = sizes / max(sizes.sum(), 1e-300)
    fronted = pd.DataFrame(valuation.streets)[valuation.frontage >= 1]
    described = describe([effect.name for effect in effects.metrics])
    table = pd.DataFrame(
        [_row(fronted[effect.name], effect, level) for effect in effects.metrics],
        described.index.rename("metric"),
        ["effect", "low", "high", "from", "to", "supported", "verdict", "p_value"],
    )
    table[["label", "unit", "theme"]] = described[["label", "unit", "theme"]]
    # The supported metrics of a theme divide its share between them.
    own = (parts.abs().T @ valuation.frontage).reindex(table.index, fill_value=0.0)
    within = own / own.groupby(table["theme"]).transform("sum").clip(1e-300)
    table["share"] = within * table["theme"].map(shares).fillna(0.0)
    table = table.sort_values(["share", "p_value"], ascending=[False, True], kind="stable")
    if by == "theme":
        table = _themes(valuation, table, parts, location, level)
        table["share"] = shares.reindex(table.index, fill_value=0.0)
    for name in ("effect", "low", "high"):
        table[f"{name}_money"] = table[name] / 100 * typical_value(valuation)
    first = [
        "effect",
        "low",
        "high",
        "effect_money",
        "low_money",
        "high_money",
        "share",
        "supported",
    ]
    table = table[[*first, *table.columns.drop(first)]]
    kinds = {"supported": bool, "effect": float, "low": float, "high": float}
    return answer_to("drivers", table.astype(kinds))


def slope_draws(effects: Effects, rng: np.random.Generator) -> np.ndarray:
    """Plausible slopes of the supported metrics, a column for each draw."""
    chosen = effects.supported
    if not chosen:
        return np.empty((0, _DRAWS))
    half = rng.multivariate_normal(np.zeros(len(chosen)), effects.correlation, _DRAWS // 2).T
    slope, error, freedom = np.array([[e.slope, e.error, e.freedom] for e in chosen]).T
    widening = stdtrit(freedom, 0.95) / 1.645
    return slope[:, None] + (error * widening)[:, None] * np.hstack([half, -half])


def _row(values: pd.Series, effect: Effect, level: float) -> list:
    """The effect of going from a street that is low in the metric to one that is high."""
    values = values.astype(float).dropna()
    start, end = values.quantile([0.1, 0.9], interpolation="nearest") if len(values) else (0, 0)
    if start == end:
        start, end = effect.low, effect.high
    if not np.isfinite(effect.error):
        return [np.nan, np.nan, np.nan, start, end, False, UNTESTED, 1.0]
    step = np.diff(effect.shaped(np.array([start, end])))[0]
    reach = stdtrit(effect.freedom, (1 + level) / 2) * effect.error
    verdicts = (SUPPORTED, SMOOTH) if effect.supported else (UNDETECTED, LIKE_LOCATION)
    verdict = verdicts[effect.distinct < LEAST_DISTINCT]
    figures = per_cent((step * (effect.slope + reach * np.array([0, -1, 1]))).clip(-9, 9))
    return [*figures, start, end, effect.supported, verdict, effect.p_value]


def _themes(
    valuation: "Valuation",
    metrics: pd.DataFrame,
    parts: pd.DataFrame,
    location: pd.Series,
    level: float,
) -> pd.DataFrame:
    """A theme speaks through its leading metric, joined by any others that are supported."""
    table = metrics.reset_index().drop_duplicates("theme").set_index("theme")
    chosen = valuation.effects.supported
    slopes = np.array([effect.slope for effect in chosen])
    factors = slope_draws(valuation.effects, np.random.default_rng(0)) / slopes[:, None]
    rows = valuation.layout.order[(valuation.frontage >= 1)[valuation.layout.order]]
    rows = rows[:: 1 + len(rows) // 2_000]
    sample, tails = parts.to_numpy()[rows], [(1 - level) / 2, (1 + level) / 2]

    def contrast(estimate: np.ndarray, draws: np.ndarray, sign: float) -> np.ndarray:
        width, *widths = np.diff(
            np.quantile(np.column_stack([estimate, draws]), [0.1, 0.9], 0), axis=0
        )[0]
        low, high = np.quantile(sign * np.array(widths), tails)
        return per_cent(np.array([sign * width, min(low, sign * width), max(high, sign * width)]))

    figures = ["effect", "low", "high"]
    for theme, lead in table.iterrows():
        inside = (metrics["theme"].reindex(parts.columns) == theme).to_numpy()
        if inside.sum() > 1:
            estimate, draws = sample[:, inside].sum(axis=1), sample[:, inside] @ factors[inside]
            table.loc[theme, figures] = contrast(estimate, draws, np.sign(lead["effect"]))
    rest = location.to_numpy()[rows]
    found = contrast(rest, rest[:, None] + sample @ (1 - factors), 1)
    last = {"supported": False, "verdict": LOCATION, "label": "Where the street is", "unit": ""}
    return pd.concat(
        [table, pd.DataFrame([dict(zip(figures, found, strict=True)) | last], [LOCATION])]
    ).rename_axis("theme")


def _by_theme(valuation: "Valuation", parts: pd.DataFrame) -> pd.DataFrame:
    themes = describe(list(parts))["theme"]
    sums = {theme: parts[names.index].sum(axis=1) for theme, names in themes.groupby(themes)}
    return pd.DataFrame(sums, valuation.streets.index, dtype=float)
