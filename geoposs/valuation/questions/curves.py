"""How the price goes with one metric of the street, or with one trait of the home."""

import difflib
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

from geoposs.errors import InputError
from geoposs.valuation.asking import answer_to, divisor, level_of
from geoposs.valuation.questions.drivers import bounded, typical_value
from geoposs.valuation.units import unit_of, with_own_areas

if TYPE_CHECKING:
    from geoposs.valuation.valuation import Valuation

_STREETS, _MOST_KINDS = 300, 30
_QUANTILES = np.linspace(0.01, 0.99, 25)


def curve(
    valuation: "Valuation",
    name: str,
    *,
    at: ArrayLike | None = None,
    against: Any = None,
    level: float | None = None,
) -> pd.DataFrame:
    """Give the effect of a metric or a trait on the price, over the values that sales have.

    ``effect`` is in per cent, with a band from ``low`` to ``high``, and the columns that end in
    ``_money`` give it for the typical street. All else stays the same, location included. A
    metric's curve is the one that `drivers`, `reasons` and `what_if` read, and
    ``attrs["verdict"]`` says whether it passed its test. `plot` draws the answer.

    Parameters
    ----------
    at
        The values to read the curve at. One beyond those of the sales gets no figures.
    against
        The value to compare with. By default a metric is compared with the city's average
        street, and a trait with the reference home.

    Examples
    --------
    >>> park = valuation.curve("landscape_green_distance", at=[0, 50], against=200)
    >>> bool(park.loc[0, "low"] > 0), park.attrs["verdict"]
    (True, 'supported')
    >>> bool(valuation.curve("area")["effect"].is_monotonic_increasing)
    True
    """
    level, traits = level_of(valuation, level), valuation.market.dwellings.names
    given = None if at is None else pd.Index(np.ravel(np.array(at, object)).tolist())
    if name in traits:
        against = valuation.home[name] if against is None else against
        values, step, error = _of_trait(valuation, name, given, against)
        facts = {"of": "trait", "verdict": None}
    elif name in valuation.effects.curves:
        values, step, error = _of_metric(valuation, name, given, against)
        facts = {"of": "metric", "verdict": valuation.effects.curves[name].verdict}
    else:
        close = difflib.get_close_matches(str(name), [*traits, *valuation.effects.curves], 1)
        raise InputError(
            f"{name!r} is neither a numeric metric nor a trait of this valuation. "
            + (f"Did you mean {close[0]!r}? " if close else "")
            + f"The traits are {', '.join(traits) or 'none'}; drivers(by='metric') lists the rest."
        )
    table = bounded(step, error, level).set_axis(values.rename(name))
    money = (table / 100 * typical_value(valuation)).add_suffix("_money")
    table = with_own_areas(pd.concat([table, money], axis=1), unit_of(valuation.summary))
    return answer_to("curve", table, against=against, **facts)


def _of_metric(
    valuation: "Valuation", name: str, at: pd.Index | None, against: Any
) -> tuple[pd.Index, np.ndarray, np.ndarray]:
    found, column = valuation.effects.curves[name], valuation.streets[name]
    if not found.is_tested:
        raise InputError(f"{name} has no curve: too few streets with sales differ in it.")
    at = pd.Index(found.knots) if at is None else at
    base = found.usual(column, valuation.frontage)
    # The outer knots lie just inside the extremes, so that no single street decides the curve.
    known = column[valuation.streets["own_sales"] > 0].astype(float)
    if against is not None:
        base = found.weights(_within(name, against, known)).toarray()[0]
    reading, is_seen = found.weights(_numbers(name, at)), _is_seen(name, at, known)
    step = (reading @ (found.heights - base @ found.heights)).round(12)
    error = np.linalg.norm(reading @ (found.errors - base @ found.errors), axis=1).round(12)
    return at, np.where(is_seen, step, np.nan), error


def _of_trait(
    valuation: "Valuation", name: str, at: pd.Index | None, against: Any
) -> tuple[pd.Index, np.ndarray, np.ndarray]:
    """The reference home with only this trait changed, on a sample of the streets."""
    market, sold = valuation.market, _sold_values(valuation, name)
    is_number = sold.dtype.kind == "f"
    if at is None and is_number:
        at = pd.Index(np.unique(sold.quantile(_QUANTILES, interpolation="nearest")))
    elif at is None:
        at = sold.value_counts().index[:_MOST_KINDS].sort_values()
    if is_number:
        is_seen, values = _is_seen(name, at, sold), [*_within(name, against, sold), *at]
    else:
        values = [str(each).strip().casefold() for each in (against, *at)]
        is_seen = np.isin(values[1:], sold.unique())
        if values[0] not in sold.unique():
            raise InputError(f"No sale has the {name} {against!r}. Compare with one that has.")
    values[1:] = [
        each if seen else values[0] for each, seen in zip(values[1:], is_seen, strict=True)
    ]

    order = valuation.layout.order
    along = np.cumsum(valuation.frontage[order])
    rows = order[np.searchsorted(along, (np.arange(_STREETS) + 0.5) / _STREETS * along[-1])]
    spots, homes = (
        market.ground.spots(valuation.segments[rows]),
        [valuation.home | {name: value} for value in values],
    )
    table = pd.concat(
        [market.rows(spots, market.dwellings.one(home), 0) for home in homes], ignore_index=True
    )
    against_first = np.eye(len(homes))[1:] - np.eye(len(homes))[0]
    weights = sparse.csr_array(sparse.kron(against_first, np.full((1, _STREETS), 1 / _STREETS)))
    step = weights @ market.estimator.log_prices(table)
    smooth, draws = market.estimator.field.combined(table, weights)
    # The trees have no error of their own, so all that they add to the field counts as doubt.
    error = np.sqrt(np.mean(draws**2, axis=1, dtype=float) + (step - smooth) ** 2)
    step -= against_first @ np.log([divisor(valuation, home) for home in homes])
    return at, np.where(is_seen, step, np.nan), error


def _sold_values(valuation: "Valuation", name: str) -> pd.Series:
    """Of the sold homes of the reference's type, unless they do not differ in this."""
    sales = valuation.used_sales
    values = sales[name].dropna()
    if name != "dwelling_type" and "dwelling_type" in valuation.home:
        kinds = _plain(sales["dwelling_type"])[sales[name].notna().to_numpy()]
        alike = values[kinds.to_numpy() == str(valuation.home["dwelling_type"]).strip().casefold()]
        values = alike if alike.nunique() > 1 else values
    if values.dtype.kind == "M":
        return values.dt.year + values.dt.dayofyear / 365
    is_number = name != "dwelling_type" and values.dtype.kind in "iufb"
    return values.astype(float) if is_number else _plain(values)


def _plain(values: pd.Series) -> pd.Series:
    return values.astype(object).map(str).str.strip().str.casefold()


def _numbers(name: str, values: pd.Index) -> np.ndarray:
    try:
        return values.to_numpy(float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} is a number, so `at` and `against` take numbers.") from error


def _is_seen(name: str, values: pd.Index, sold: pd.Series) -> np.ndarray:
    numbers, slack = _numbers(name, values), 1e-6 * (sold.max() - sold.min())
    return (numbers >= sold.min() - slack) & (numbers <= sold.max() + slack)


def _within(name: str, against: Any, sold: pd.Series) -> np.ndarray:
    if not _is_seen(name, pd.Index([against]), sold)[0]:
        raise InputError(
            f"The sales have {name} from {sold.min():g} to {sold.max():g}, so it cannot be "
            f"compared with {against!r}. Give `against` within that range."
        )
    return np.array([against], float)
