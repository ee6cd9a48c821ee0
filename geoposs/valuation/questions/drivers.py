"""The effects in per cent and in money: for the city, and as each street's reasons."""

from typing import TYPE_CHECKING, Literal

import numpy as np
import pandas as pd
from scipy.special import ndtri

from geoposs.errors import InputError
from geoposs.market.effects.curves import Curve
from geoposs.metrics import describe
from geoposs.valuation.asking import answer_to, level_of, per_cent
from geoposs.valuation.questions.groups import By
from geoposs.valuation.questions.refits import steps_among, verdicts_held

if TYPE_CHECKING:
    from geoposs.valuation.valuation import Valuation

LOCATION = "location"
_DRAWS = 400
_FIGURES = ["effect", "low", "high"]


def typical_value(valuation: "Valuation") -> float:
    """The city's typical value: the geometric mean over the length of its fronted streets."""
    return float(
        np.exp(np.average(np.log(valuation.streets["value_money"]), weights=valuation.frontage))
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
    ``supported`` is True where it beats its placebos, allowing for the number of metrics.
    ``share`` is the part of the variance of the sold streets' log values that it explains. A
    theme shows the effect of the ``metric`` that leads it, and the last theme is location.

    Parameters
    ----------
    among
        Give each effect for each group, and test whether the groups differ. It is a column of the
        sales, such as ``"dwelling_type"`` or ``"year"``, or any grouping that `summarise` takes.
    stability
        Also give the share of refits that reach the same verdict when an eighth of the city
        (``stable_in_space``) or a quarter of the period (``stable_in_time``) is left out.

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
    parts = valuation.effects.contributions(valuation.streets, valuation.frontage)
    rest = np.log(valuation.streets["value_money"] / typical_value(valuation)) - parts.sum(axis=1)
    # Far from all sales a value is smooth, and says nothing of what explains prices.
    # A trace of weight keeps the shares defined where no segment has a sale of its own.
    sold = valuation.frontage * np.where(valuation.streets["own_sales"] > 0, 1, 1e-9)
    table = _metrics(valuation.effects.curves, _shares(parts, rest, sold), level)
    sizes = (parts.abs().T @ valuation.frontage).reindex(table.index, fill_value=-1)
    table = table.iloc[np.lexsort([table["p_value"], -sizes])]
    if stability:
        table = table.join(verdicts_held(valuation))
    if by == "theme":
        shares = table.groupby("theme")["share"].sum()
        table = table.reset_index().drop_duplicates("theme").set_index("theme").assign(share=shares)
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
    """Each part's Shapley value in the fall of the variance: cov(part, whole + rest) / var(whole).

    They add up to 1 - var(rest) / var(whole).
    """
    parts, rest = (each - weight @ each / weight.sum() for each in (parts, rest))
    whole = (rest + parts.sum(axis=1)).to_numpy()
    return parts.T @ (weight * (whole + rest.to_numpy())) / max(weight @ whole**2, 1e-300)


def _metrics(curves: dict[str, Curve], shares: pd.Series, level: float) -> pd.DataFrame:
    steps = [curve.step() if curve.is_tested else (np.nan, np.nan) for curve in curves.values()]
    described = describe(list(curves)).rename_axis("metric")
    step, error = np.reshape(steps, (-1, 2)).T
    table = bounded(step, error, level).set_axis(described.index)
    table["share"] = shares.reindex(table.index, fill_value=0.0)
    facts = {"supported": "supported", "from": "start", "to": "end", "verdict": "verdict"}
    for column, name in (facts | {"relative": "relative", "p_value": "p_value"}).items():
        table[column] = [getattr(curve, name) for curve in curves.values()]
    return table.join(described[["label", "unit", "theme"]])


def _among(valuation: "Valuation", table: pd.DataFrame, among: By, level: float) -> pd.DataFrame:
    """Each row of `table` once for each group."""
    names = table.get("metric", table.index)
    found = steps_among(valuation, among)
    groups = found.index.unique(1)
    found = found.reindex(pd.MultiIndex.from_product([names, groups]))
    figures = bounded(found.pop("step").to_numpy(), found.pop("error").to_numpy(), level)
    about = table.filter(["metric", "from", "to", "label", "unit", "theme"])
    about = about.iloc[np.repeat(range(len(table)), len(groups))]
    index = pd.MultiIndex.from_product([table.index, groups])
    return pd.concat([each.set_axis(index) for each in (figures, found, about)], axis=1)


def _location(valuation: "Valuation", rest: pd.Series, level: float) -> np.ndarray:
    """From a cheap location to a dear one, with a range for the doubt in the curves."""
    streets, weight, order = valuation.streets, valuation.frontage, valuation.layout.order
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


def by_theme(valuation: "Valuation", parts: pd.DataFrame) -> pd.DataFrame:
    themes = describe(list(parts))["theme"]
    sums = {theme: parts[names.index].sum(axis=1) for theme, names in themes.groupby(themes)}
    return pd.DataFrame(sums, valuation.streets.index, dtype=float)
