"""How the price goes with one metric of the street, or with one trait of the home."""

import difflib
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

from geoposs.errors import InputError, LimitError
from geoposs.market.effects.curves import Curve
from geoposs.valuation.asking import answer_to, divisor, level_of
from geoposs.valuation.questions.drivers import bounded, typical_value
from geoposs.valuation.questions.groups import MOST_GROUPS, By, areas_of, kinds_of_home
from geoposs.valuation.questions.refits import curves_among
from geoposs.valuation.units import with_own_areas

if TYPE_CHECKING:
    from geoposs.valuation.valuation import Valuation

_STREETS, _MOST_KINDS = 300, 30
_QUANTILES = np.linspace(0.01, 0.99, 25)
# Homes do not differ in a trait if more than this share of them have one value.
_ALL_ALIKE = 0.97


class _Reading(NamedTuple):
    """A curve in log price at some values, and the `typical` value that turns it into money."""

    values: pd.Index
    step: np.ndarray
    error: np.ndarray
    typical: float


# The groups, if any were asked for, a reading for each, and the facts of the answer.
_Found = tuple[pd.Index | None, list[_Reading], dict[str, Any]]


def curve(
    valuation: "Valuation",
    name: str,
    *,
    at: ArrayLike | None = None,
    against: Any = None,
    among: By | None = None,
    level: float | None = None,
) -> pd.DataFrame:
    """Give the effect of a metric or a trait on the price, over the values that sales have.

    ``effect`` is in per cent, with a band from ``low`` to ``high``, and the columns that end in
    ``_money`` give it for the typical street. All else stays the same, location included. A
    metric's curve is the one that `drivers`, `reasons` and `what_if` read, and
    ``attrs["verdict"]`` says whether it passed its test. `plot` draws the answer.

    Parameters
    ----------
    name
        A metric or a trait. If homes of the reference's type do not differ in the trait, as flats
        do not in their plot, the curve is for the commonest type that does: ``attrs["home"]``.
    at
        The values to read the curve at. One beyond those of the sales gets no figures.
    against
        The value to compare with. By default a metric is compared with the city's average
        street, and a trait with the reference home.
    among
        Give a curve for each group, as `drivers` does. The group is the first level of the index.
        For a metric, ``attrs["p_differs"]`` tests whether the groups differ.
    level
        The chance that the band holds the truth at one value. By default, the valuation's.

    Examples
    --------
    >>> park = valuation.curve("landscape_green_distance", at=[0, 50], against=200)
    >>> bool(park.loc[0, "low"] > 0), park.attrs["verdict"]
    (True, 'supported')
    >>> bool(valuation.curve("area")["effect"].is_monotonic_increasing)
    True
    >>> valuation.curve("fabric_height", among="dwelling_type").index.names
    FrozenList(['dwelling_type', 'fabric_height'])
    """
    level, traits = level_of(valuation, level), valuation.market.dwellings.names
    given = None if at is None else pd.Index(np.ravel(np.array(at, object)).tolist())
    if name in traits:
        groups, readings, facts = _of_trait(valuation, name, given, against, among)
    elif name in valuation.effects.curves:
        groups, readings, facts = _of_metric(valuation, name, given, against, among)
    else:
        close = difflib.get_close_matches(str(name), [*traits, *valuation.effects.curves], 1)
        raise InputError(
            f"{name!r} is neither a numeric metric nor a trait of this valuation. "
            + (f"Did you mean {close[0]!r}? " if close else "")
            + f"The traits are {', '.join(traits) or 'none'}; drivers(by='metric') lists the rest."
        )
    tables = []
    for values, step, error, typical in readings:
        table = bounded(step, error, level).set_axis(values.rename(name))
        table = pd.concat([table, (table / 100 * typical).add_suffix("_money")], axis=1)
        tables.append(with_own_areas(table, valuation.area_unit, of_index=True))
    if groups is None:
        return answer_to("curve", tables[0], **facts)
    table = pd.concat(tables, keys=range(len(groups)), names=[groups.name or "group"])
    return answer_to("curve", table.rename(index=dict(enumerate(groups)), level=0), **facts)


def _of_metric(
    valuation: "Valuation", name: str, at: pd.Index | None, against: Any, among: By | None
) -> _Found:
    city, column = valuation.effects.curves[name], valuation.streets[name]
    if not city.is_tested:
        raise InputError(f"{name} has no curve: too few streets with sales differ in it.")
    at = pd.Index(city.knots) if at is None else at
    base = city.usual(column, valuation.city)
    # The outer knots lie just inside the extremes, so that no single street decides the curve.
    known = column[valuation.streets["own_sales"] > 0].astype(float)
    if against is not None:
        base = city.weights(_within(name, against, known)).toarray()[0]
    reading, is_seen = city.weights(_numbers(name, at)), _is_seen(name, at, known)

    def read(found: Curve | None) -> _Reading:
        step, error = np.full((2, len(at)), np.nan)
        if found is not None:
            step = (reading @ (found.heights - base @ found.heights)).round(12)
            error = np.linalg.norm(reading @ (found.errors - base @ found.errors), axis=1).round(12)
        return _Reading(at, np.where(is_seen, step, np.nan), error, typical_value(valuation))

    facts = {"against": against, "of": "metric", "verdict": city.verdict}
    if among is None:
        return None, [read(city)], facts
    groups, _, found = curves_among(valuation, among, [name])
    return groups, [*map(read, found[name].curves)], facts | {"p_differs": found[name].p_differs}


def _of_trait(
    valuation: "Valuation", name: str, at: pd.Index | None, against: Any, among: By | None
) -> _Found:
    facts = {"against": against, "of": "trait", "verdict": None}
    if isinstance(among, str) and among == name:
        raise InputError(f"The curve of {name} cannot be split by {name}. Leave `among` out.")
    if kinds := kinds_of_home(valuation, among):
        readings = [_changed(each, name, at, against, each.city) for each, _ in kinds.values()]
        return pd.Index(list(kinds), name=among), readings, facts
    if (kind := _type_that_differs(valuation, name)) is not None:
        valuation = valuation.at(home={"dwelling_type": kind})
        facts["home"] = valuation.home
    facts["against"] = valuation.home[name] if against is None else against
    if among is None:
        return None, [_changed(valuation, name, at, against, valuation.city)], facts
    areas = areas_of(valuation, among)
    if len(areas.labels) > MOST_GROUPS:
        raise LimitError(
            f"`among` makes {len(areas.labels):,} groups, and the limit is {MOST_GROUPS}. "
            "Merge them."
        )
    weights = areas.shares(valuation.frontage).toarray()
    if not (has_streets := weights.any(axis=1)).any():
        raise InputError("No group of `among` has a street. Check that it covers this town.")
    readings = [_changed(valuation, name, at, against, each) for each in weights[has_streets]]
    return areas.labels[has_streets], readings, facts


def _changed(
    valuation: "Valuation", name: str, at: pd.Index | None, against: Any, weight: np.ndarray
) -> _Reading:
    """The reference home with only this trait changed, on streets drawn by their `weight`."""
    market, sold = valuation.market, _sold_values(valuation, name)
    against = valuation.home[name] if against is None else against
    is_number = sold.dtype.kind == "f"
    if at is None:
        at = _usual_values(sold)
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
    along = np.cumsum(weight[order])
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
    # The trees have no standard error, so all that they add to the field is counted as one.
    error = np.sqrt(np.mean(draws**2, axis=1, dtype=float) + (step - smooth) ** 2)
    step -= against_first @ np.log([divisor(valuation, home) for home in homes])
    typical = np.exp(np.average(np.log(valuation.streets["value_money"]), weights=weight))
    return _Reading(at, np.where(is_seen, step, np.nan), error, float(typical))


def _usual_values(sold: pd.Series) -> pd.Index:
    if sold.dtype.kind != "f":
        return sold.value_counts().index[:_MOST_KINDS].sort_values()
    quantiles = np.unique(sold.quantile(_QUANTILES, interpolation="nearest"))
    return pd.Index(quantiles if len(quantiles) > 1 else np.unique([sold.min(), sold.max()]))


def _type_that_differs(valuation: "Valuation", name: str) -> Any:
    """The commonest type whose homes differ in this trait, if those of the reference's do not."""
    if name == "dwelling_type" or "dwelling_type" not in valuation.home:
        return None
    sales, own = valuation.used_sales, _plain(pd.Series([valuation.home["dwelling_type"]]))[0]
    sales = sales[["dwelling_type", name]].dropna()
    kinds = sales.groupby(_plain(sales["dwelling_type"]).to_numpy())
    commonest = kinds[name].agg(lambda values: values.value_counts(normalize=True).max())
    differing = kinds.size()[commonest.astype(float) <= _ALL_ALIKE]
    if differing.empty or own in differing.index:
        return None
    return kinds.get_group(differing.idxmax())["dwelling_type"].mode().iloc[0]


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
