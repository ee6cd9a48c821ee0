"""The effects in per cent and in money: for the city, and as each street's reasons."""

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from geoposs.errors import InputError
from geoposs.metrics import describe
from geoposs.valuation.appraisal import Appraised, per_cent
from geoposs.valuation.drivers.effects import LEAST_DISTINCT, Effect, Effects

LOCATION = "location"
SUPPORTED, SMOOTH, UNDETECTED = "supported", "supported, but smooth", "not detected"
LIKE_LOCATION, UNTESTED = "indistinguishable from location", "too little variation to test"
_DRAWS = 400


def typical_value(town: Appraised) -> float:
    """The city's typical value: the geometric mean over the length of its fronted streets."""
    return float(np.exp(np.average(np.log(town.streets["value_money"]), weights=town.frontage)))


def reasons(town: Appraised) -> pd.DataFrame:
    """Each street's value, as the typical one plus a sum for each supported theme and location."""
    typical, value = typical_value(town), town.streets["value_money"].to_numpy(float)
    whole, parts = (
        np.log(value / typical),
        _by_theme(town, town.appraisal.effects.contributions(town.streets, town.frontage)),
    )
    parts[LOCATION] = whole - parts.sum(axis=1)
    # The logarithmic mean turns factors that multiply into sums that add up exactly.
    per_log = typical * np.divide(np.expm1(whole), whole, out=np.ones(len(whole)), where=whole != 0)
    table = parts.mul(per_log, axis=0).assign(value=value)
    table.insert(0, "typical", typical)
    return table


def drivers(town: Appraised, by: str, level: float) -> pd.DataFrame:
    if by not in ("theme", "metric"):
        raise InputError(f"by is 'theme' or 'metric'; got {by!r}.")
    effects, parts = (
        town.appraisal.effects,
        town.appraisal.effects.contributions(town.streets, town.frontage),
    )
    location = np.log(town.streets["value_money"] / typical_value(town)) - parts.sum(axis=1)
    sizes = _by_theme(town, parts).assign(**{LOCATION: location}).abs().T @ town.frontage
    shares = sizes / max(sizes.sum(), 1e-300)
    fronted = pd.DataFrame(town.streets)[town.frontage >= 1]
    described = describe([effect.name for effect in effects.metrics])
    table = pd.DataFrame(
        [_row(fronted[effect.name], effect, level) for effect in effects.metrics],
        described.index.rename("metric"),
        ["effect", "low", "high", "from", "to", "supported", "verdict", "p_value"],
    )
    table[["label", "unit", "theme"]] = described[["label", "unit", "theme"]]
    # The supported metrics of a theme divide its share between them.
    own = (parts.abs().T @ town.frontage).reindex(table.index, fill_value=0.0)
    within = own / own.groupby(table["theme"]).transform("sum").clip(1e-300)
    table["share"] = within * table["theme"].map(shares).fillna(0.0)
    table = table.sort_values(["share", "p_value"], ascending=[False, True], kind="stable")
    if by == "theme":
        table = _themes(town, table, parts, location, level)
        table["share"] = shares.reindex(table.index, fill_value=0.0)
    for name in ("effect", "low", "high"):
        table[f"{name}_money"] = table[name] / 100 * typical_value(town)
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
    return table.astype({"supported": bool, "effect": float, "low": float, "high": float})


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
    town: Appraised, metrics: pd.DataFrame, parts: pd.DataFrame, location: pd.Series, level: float
) -> pd.DataFrame:
    """A theme speaks through its leading metric, joined by any others that are supported."""
    table = metrics.reset_index().drop_duplicates("theme").set_index("theme")
    chosen = town.appraisal.effects.supported
    slopes = np.array([effect.slope for effect in chosen])
    factors = slope_draws(town.appraisal.effects, np.random.default_rng(0)) / slopes[:, None]
    rows = town.layout.order[(town.frontage >= 1)[town.layout.order]]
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


def _by_theme(town: Appraised, parts: pd.DataFrame) -> pd.DataFrame:
    themes = describe(list(parts))["theme"]
    sums = {theme: parts[names.index].sum(axis=1) for theme, names in themes.groupby(themes)}
    return pd.DataFrame(sums, town.streets.index, dtype=float)
