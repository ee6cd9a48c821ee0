"""The effects in per cent and in money: for the city, and as each street's reasons."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from geoposs.errors import InputError
from geoposs.market.effects.curves import JOINT, LEAST_STABLE, LOCAL, RELATED, RISK, UNSTABLE, Curve
from geoposs.metrics import describe
from geoposs.valuation.asking import answer_to, level_of, per_cent
from geoposs.valuation.questions.groups import By
from geoposs.valuation.questions.refits import curves_among, verdicts_held

if TYPE_CHECKING:
    from geoposs.valuation.valuation import Valuation

LOCATION = "location"
_DRAWS = 400
_FIGURES = ["effect", "low", "high"]


def typical_value(valuation: "Valuation") -> float:
    """The city's typical value: the geometric mean along its fronted streets near sales."""
    return float(
        np.exp(np.average(np.log(valuation.streets["value_money"]), weights=valuation.city))
    )


def drivers(
    valuation: "Valuation",
    by: Literal["theme", "metric"] = "theme",
    *,
    among: By | None = None,
    stability: bool = False,
    level: float | None = None,
) -> pd.DataFrame:
    """Say what about a street moves the price of the same home, once location is taken out.

    ``effect`` is the difference in per cent between a street whose metric is at ``from`` and one
    at ``to``, with a range from ``low`` to ``high``. `curve` gives the rest of its course.
    ``supported`` is True where it beats its placebos, allowing for the number of metrics. The
    ``verdict`` says if that is unstable, and often fails without a part of the city or the period.
    ``detectable`` is the smallest such effect that these sales would probably have shown.
    ``share`` is the part of the variance of the sold streets' log values that its curve explains.

    This compares neighbours. `partition` says how much form foretells across the whole city.

    Parameters
    ----------
    by
        A theme shows the effect of the ``metric`` that leads it, and the ``p_value`` of one test
        of all its metrics together. The last theme is location, which holds all the rest.
    among
        Give each effect for each group, and test whether the groups differ. It is a column of the
        sales, such as ``"dwelling_type"`` or ``"year"``, or any grouping that `summarise` takes.
    stability
        Also give the share of refits that reach the same verdict when an eighth of the city
        (``stable_in_space``) or a quarter of the period (``stable_in_time``) is left out.
    level
        The chance that a range holds the truth. By default, the valuation's.

    Examples
    --------
    >>> valuation.drivers().index[-1]
    'location'
    >>> bool(valuation.drivers(by="metric").loc["fabric_height", "effect"] < 0)
    True
    >>> valuation.drivers(among="dwelling_type").index.names
    FrozenList(['theme', 'dwelling_type'])
    """
    level = level_of(valuation, level)
    if by not in ("theme", "metric"):
        raise InputError(f"by is 'theme' or 'metric'; got {by!r}.")
    if stability and among is not None:
        raise InputError("Stability concerns all the sales together. Ask for it without `among`.")
    parts = valuation.effects.contributions(valuation.streets, valuation.city)
    rest = np.log(valuation.streets["value_money"] / typical_value(valuation)) - parts.sum(axis=1)
    # Far from all sales a value is smooth, and says nothing of what explains prices.
    # A trace of weight keeps the shares defined where no segment has a sale of its own.
    sold = valuation.city * np.where(valuation.streets["own_sales"] > 0, 1, 1e-9)
    table = _metrics(valuation.effects.curves, _shares(parts, rest, sold), level)
    sizes = (parts.abs().T @ valuation.city).reindex(table.index, fill_value=-1)
    table = table.iloc[np.lexsort([table["p_value"], -sizes])]
    if stability:
        table = _with_stability(table, verdicts_held(valuation))
    if by == "theme":
        table = _themes(table, valuation.effects.themes)
    if among is not None:
        table = _among(valuation, table, among, level)
    elif by == "theme":
        last = dict(zip(_FIGURES, _location(valuation, rest, level), strict=True))
        last |= {"share": 1 - table["share"].sum(), "supported": False, "verdict": LOCATION}
        last |= {"label": "Where the street is", "unit": ""}
        table = pd.concat([table, pd.DataFrame([last], [LOCATION])]).rename_axis("theme")
    table = table.astype(dict.fromkeys(_FIGURES, float) | {"supported": bool})
    money = (table[_FIGURES] / 100 * typical_value(valuation)).add_suffix("_money")
    answer = pd.concat([table[_FIGURES], money, table.drop(columns=_FIGURES)], axis=1)
    return answer_to("drivers", answer)


def bounded(step: np.ndarray, error: np.ndarray, level: float) -> pd.DataFrame:
    """Differences of log prices as effects in per cent, with their ranges."""
    reach = np.multiply.outer(error, ndtri((1 + level) / 2) * np.array([0, -1, 1]))
    return pd.DataFrame(per_cent((step[:, None] + reach).clip(-9, 9)), columns=_FIGURES)


def _shares(parts: pd.DataFrame, rest: pd.Series, weight: np.ndarray) -> pd.Series:
    """Each part's share of the fall in variance, 1 - var(rest) / var(whole), if there is a fall.

    It goes by the Shapley values, cov(part, whole + rest) / var(whole). That of a part which evens
    prices out is negative. Such a part explains nothing, and the others share what is left.
    """
    parts, rest = (each - weight @ each / weight.sum() for each in (parts, rest))
    whole = (rest + parts.sum(axis=1)).to_numpy()
    shapley = parts.T @ (weight * (whole + rest.to_numpy())) / max(weight @ whole**2, 1e-300)
    gains = shapley.clip(lower=0)
    return gains * max(shapley.sum(), 0) / max(gains.sum(), 1e-300)


def _metrics(curves: dict[str, Curve], shares: pd.Series, level: float) -> pd.DataFrame:
    described = describe(list(curves)).rename_axis("metric")
    step, error = _steps(list(curves.values()))
    table = bounded(step, error, level).set_axis(described.index)
    table["detectable"] = per_cent(np.clip([each.detectable for each in curves.values()], 0, 9))
    table["share"] = shares.reindex(table.index, fill_value=0.0)
    facts = {"supported": "supported", "from": "start", "to": "end", "verdict": "verdict"}
    for column, name in (facts | {"relative": "relative", "p_value": "p_value"}).items():
        table[column] = [getattr(curve, name) for curve in curves.values()]
    return table.join(described[["label", "unit", "theme"]])


def _steps(curves: Sequence[Curve | None]) -> np.ndarray:
    """The quoted difference of each curve, and its standard error, in two rows."""
    steps = [each.step() if each and each.is_tested else (np.nan, np.nan) for each in curves]
    return np.reshape(steps, (-1, 2)).T


def _with_stability(table: pd.DataFrame, shares: pd.DataFrame) -> pd.DataFrame:
    is_unstable = table["supported"] & (shares.min(axis=1).reindex(table.index) < LEAST_STABLE)
    return table.assign(verdict=table["verdict"].mask(is_unstable, UNSTABLE)).join(shares)


def _themes(metrics: pd.DataFrame, joint: dict[str, float]) -> pd.DataFrame:
    """The first of each theme's `metrics`, with the theme's share and any `joint` p-value."""
    table = metrics.reset_index().drop_duplicates("theme").set_index("theme")
    table["share"] = metrics.groupby("theme")["share"].sum()
    p_values = pd.Series(joint, dtype=float).reindex(table.index)
    table["p_value"] = p_values.fillna(table["p_value"])
    passes = p_values <= RISK / max(len(joint), 1)
    is_judged = table["supported"] | table["verdict"].isin([LOCAL, RELATED])
    return table.assign(verdict=table["verdict"].mask(passes & ~is_judged, JOINT))


def _among(valuation: "Valuation", table: pd.DataFrame, among: By, level: float) -> pd.DataFrame:
    """Each row of `table` once for each group."""
    names, effects = list(table.get("metric", table.index)), valuation.effects
    groups, sales, found = curves_among(valuation, among, names)
    step, error = _steps([curve for name in names for curve in found[name].curves])
    rows = np.repeat(range(len(table)), len(groups))
    # Bonferroni's limit: over the drivers for a driver, and over all metrics for any other.
    limit = RISK / np.where(table["supported"], len(effects.supported), len(effects.curves))[rows]
    p_value = 2 * ndtr(-np.abs(step / error))
    p_differs = np.array([found[name].p_differs for name in names])[rows]
    tests = {
        "supported": p_value <= limit / len(groups),
        "p_value": p_value,
        "differs": p_differs <= limit,
        "p_differs": p_differs,
        "sales": np.tile(sales, len(table)),
    }
    about = table.filter(["metric", "from", "to", "verdict", "label", "unit", "theme"]).iloc[rows]
    about = about.rename(columns={"verdict": "city_verdict"})
    index = pd.MultiIndex.from_product([table.index, groups])
    parts = bounded(step, error, level), pd.DataFrame(tests), about
    return pd.concat([each.set_axis(index) for each in parts], axis=1)


def _location(valuation: "Valuation", rest: pd.Series, level: float) -> np.ndarray:
    """From a cheap location to a dear one, with a range for the errors of the curves."""
    streets, weight, order = valuation.streets, valuation.city, valuation.layout.order
    rows = order[(weight >= 1)[order]]
    rows = rows[:: 1 + len(rows) // 2_000]
    draws = np.zeros((len(rows), _DRAWS))
    for name, curve in valuation.effects.supported.items():
        errors = curve.errors @ normal_draws(curve.errors.shape[1], 0)
        errors -= curve.usual(streets[name], weight) @ errors
        draws += curve.weights(streets[name].iloc[rows]) @ errors
    drawn = rest.to_numpy()[rows, None] + np.column_stack([np.zeros(len(rows)), draws])
    width, *widths = np.ptp(np.quantile(drawn, [0.1, 0.9], axis=0), axis=0)
    low, high = np.quantile(widths, [(1 - level) / 2, (1 + level) / 2])
    return per_cent(np.array([width, min(low, width), max(high, width)]))


def normal_draws(sources: int, seed: int | list[int]) -> np.ndarray:
    """A row for each source of error. The draws come in opposite pairs, so their mean is 0."""
    half = np.random.default_rng(seed).standard_normal((sources, _DRAWS // 2))
    return np.hstack([half, -half])


def unstable_themes(valuation: "Valuation") -> list[str]:
    """The themes that have a driver which is unstable."""
    return list(describe(valuation.effects.unstable)["theme"].unique())


def by_theme(valuation: "Valuation", parts: pd.DataFrame) -> pd.DataFrame:
    themes = describe(list(parts))["theme"]
    sums = {theme: parts[names.index].sum(axis=1) for theme, names in themes.groupby(themes)}
    return pd.DataFrame(sums, valuation.streets.index, dtype=float)
