"""What an event at some places, such as the opening of a station, did to the prices near them."""

import math
from collections.abc import Hashable, Sequence
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, Literal

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from geoposs.errors import InputError, LimitError, warn
from geoposs.io.tables.columns import find
from geoposs.io.tables.dates import to_dates
from geoposs.market.impact.exposure import FEWEST_SALES, Event, undecided
from geoposs.market.impact.panel import Panel
from geoposs.market.impact.study import Rows, study
from geoposs.market.ranges import narrowed, observed_prices
from geoposs.streets.crs import align
from geoposs.streets.dates import YEAR, Date, as_date, dates_of, years_after
from geoposs.valuation.asking import answer_to, level_of, per_cent
from geoposs.valuation.questions.groups import labelled
from geoposs.valuation.questions.sold import with_fit

if TYPE_CHECKING:
    from geoposs.valuation.valuation import Valuation

RISE, FALL, UNCLEAR, BEFORE = "rise", "fall", "no clear effect", "before the event"
TRENDING, FEW_SALES, FEW_PLACEBOS = (
    f"no conclusion: {reason}" for reason in ("earlier trend", "too few sales", "too few placebos")
)
VERDICTS = (RISE, FALL, UNCLEAR, BEFORE, TRENDING, FEW_SALES, FEW_PLACEBOS)
#: The length of each period, in years.
PERIODS = {"year": 1.0, "half-year": 0.5, "quarter": 0.25}
_MOST_PLACES, _MOST_ROWS, _MOST_PLACEBOS = 2_000, 200, 9_999
_IN_PER_CENT = ["effect", "low", "high", "earlier_trend", "trend_low", "trend_high"]


def impact(
    valuation: "Valuation",
    places: gpd.GeoDataFrame | gpd.GeoSeries,
    date: Date | Hashable,
    *,
    within: float = 500,
    controls: float | Sequence[float] | None = None,
    by: Literal["period", "distance", "place"] | None = None,
    period: Literal["year", "half-year", "quarter"] | None = None,
    level: float | None = None,
    placebos: int = 99,
    seed: int = 0,
) -> pd.DataFrame:
    """Compare like homes near some places with those further off, before and after a date.

    Parameters
    ----------
    places
        Points, lines or polygons.
    date
        The day of the event, or the column of `places` that holds each one's own. A sale that one
        place has reached is never the control of another.
    within
        How many metres count as near. With 0, only the inside of a polygon does.
    controls
        How far the ring of controls reaches: by default three times as far, and at least 1 km
        further. A pair, such as ``(1000, 2000)``, leaves a gap for effects that spill over.
    by
        Gives a row for each ``"period"`` before and after the date, for each ``"place"``, or for
        each band of ``"distance"``. The bands go on across the gap, or else halfway across the
        ring, and are compared with the sales beyond them.
    period
        By default a year, or half a year if the sales span less than four years.
    placebos, seed
        How many placebo events to draw. The least p-value is 1 / (`placebos` + 1).
    level
        The chance that a range holds the truth. By default, the valuation's.

    Returns
    -------
    DataFrame
        ``effect``, from ``low`` to ``high``, is the mean effect on the sales near the places after
        their dates, in per cent. ``earlier_trend``, from ``trend_low`` to ``trend_high``, is how
        fast their prices were already gaining on the controls, in per cent a year. ``verdict``
        starts with "no conclusion" if that range excludes zero, or if sales are too few.
        ``before`` and ``after`` count the near sales. Except by period, each row has its zone as
        its geometry.

    Examples
    --------
    >>> station = town.sales.dissolve().centroid
    >>> found = valuation.impact(station, "2022-06-30", within=250, placebos=19)
    >>> found["verdict"].item(), bool(found["low"].item() < 0 < found["high"].item())
    ('no clear effect', True)
    """
    level, market = level_of(valuation, level), valuation.market
    period = period or ("year" if market.span >= 4 else "half-year")
    _check(by, period, placebos, level)
    if not market.span:
        raise InputError(
            "The sales have one date or none, so they have no before and after. Give their dates."
        )
    given = _as_layer(places, _MOST_ROWS if by == "place" else _MOST_PLACES)
    column = _column_of_days(given, date)
    days, places = _days(given, date, column), _labelled(given.drop(columns=column or []))
    shapes = shapely.make_valid(align(places, valuation.layout.lines, "places").geometry.to_numpy())
    bands, ring = _distances(within, controls, by, shapes)

    market = with_fit(valuation).market
    panel, times = _panel(with_fit(valuation)), years_after(days, market.latest)
    is_studied = (times > panel.located.latest.min()) & (times <= panel.located.earliest.max())
    if not is_studied.any():
        assert market.latest is not None
        raise InputError(
            f"The sales run from {market.latest - market.span * YEAR:%Y-%m-%d} to "
            f"{market.latest:%Y-%m-%d}, so they show no before and after of {days[0]:%Y-%m-%d}. "
            "Give a date between those, or add sales."
        )
    order = np.lexsort((*shapely.bounds(shapes).round(1).T, times))
    event = Event(shapes[order], times[order], is_studied[order], bands, ring)
    found = study(panel, event, Rows(by, PERIODS[period]), level, placebos, seed)
    counted = np.unique(order[found.exposed.place])
    _warn_of_uncounted(places.index, is_studied, counted)

    if (vague := undecided(panel.located, event)) > found.exposed.is_near.sum() / 10:
        warn(
            f"{vague:,} sales near the places are left out, as their dates or their positions are "
            "too vague to tell on which side they lie. Give exact days and points, or a wider zone."
        )

    table, zones = found.table, None
    if by == "place":
        table = table.reindex(np.argsort(order)).set_axis(places.index)
        zones = shapely.buffer(shapes, within)
    elif by == "period":
        table = (table if len(table) else table.reindex([0])).rename_axis("period")
    else:
        index = pd.Index(bands, name="distance") if by else pd.RangeIndex(1)
        table = table.reindex(range(len(bands))).set_axis(index)
        zones = _zones(shapes[counted if len(counted) else is_studied], bands)
    answer = _reported(table, by)
    if by == "place":
        answer.insert(0, "date", days.array)
    if zones is not None:
        zones = gpd.GeoSeries(zones, crs=valuation.layout.crs).to_crs(places.crs)
        answer = gpd.GeoDataFrame(answer, geometry=zones.array)
    studied = days.iloc[counted] if len(counted) else days[is_studied]
    return answer_to(
        "impact",
        answer,
        by=by,
        period=period,
        level=level,
        bands=bands.tolist(),
        ring=list(ring),
        days=[f"{day:%Y-%m-%d}" for day in (studied.min(), studied.max())],
        places=len(studied),
        controls=int((~found.exposed.is_near).sum()),
        vague=vague,
        placebos=[] if by else per_cent(found.placebos).round(3).tolist(),
    )


def _check(by: Any, period: Any, placebos: Any, level: float) -> None:
    if by not in (None, "period", "distance", "place"):
        raise InputError(f"by is 'period', 'distance' or 'place'; got {by!r}.")
    if period not in list(PERIODS):
        raise InputError(f"period is one of {', '.join(PERIODS)}; got {period!r}.")
    fewest = math.ceil(1 / (1 - level) - 1 - 1e-6)
    if not (isinstance(placebos, Integral) and fewest <= int(placebos) <= _MOST_PLACEBOS):
        raise InputError(
            f"At the level {level:g}, placebos is a whole number from {fewest:,} to "
            f"{_MOST_PLACEBOS:,}; got {placebos!r}."
        )


def _as_layer(places: Any, most: int) -> gpd.GeoDataFrame:
    if isinstance(places, gpd.GeoSeries):
        places = gpd.GeoDataFrame(geometry=places)
    if not isinstance(places, gpd.GeoDataFrame) or places.active_geometry_name is None:
        raise InputError(
            "The places must be a GeoDataFrame or a GeoSeries of points, lines or polygons. To "
            "read a table with coordinates, use geoposs.read_layer."
        )
    if not len(places):
        raise InputError("The places have no rows. Check the filter that chose them.")
    if len(places) > most:
        raise LimitError(
            f"There are {len(places):,} places, and the limit for this question is {most:,}. Join "
            "those of one date with dissolve, or study a part of them."
        )
    if (is_blank := (places.geometry.isna() | places.is_empty).to_numpy()).any():
        raise InputError(
            f"Row {places.index[is_blank.argmax()]} of the places has no geometry. Draw it, or "
            "delete it."
        )
    return places


def _labelled(places: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    named = labelled(places)
    return named.rename_axis("place") if named.index.name in (None, "area") else named


def _column_of_days(places: gpd.GeoDataFrame, date: Any) -> Hashable:
    if not isinstance(date, Hashable):
        raise InputError("The date is one day, or the name of the places' column of days.")
    if date in places.columns:
        return date
    return find(places, [date]) if isinstance(date, str) else None


def _days(places: gpd.GeoDataFrame, date: Any, column: Hashable) -> pd.Series:
    """Each place's day, by position."""
    if column is not None:
        dates = to_dates(places[column])
        if (is_blank := pd.isna(dates.days)).any():
            remedy = "Give it as 2023-01-31, or delete the row if it had no event."
            raise InputError(
                f"Row {places.index[is_blank.argmax()]} of the places has no certain day in "
                f"{column!r}. {remedy}"
            )
        if dates.note:
            warn(dates.note)
        return pd.Series(dates.days)
    try:
        day = as_date(date)
    except InputError:
        day = pd.NaT
    if pd.isna(day):
        names = ", ".join(map(str, places.columns.drop(places.geometry.name))) or "none"
        raise InputError(
            f"{date!r} is neither a date such as 2023-01-31 nor a column of the places. Their "
            f"columns are: {names}."
        )
    return pd.Series(day, range(len(places)))


def _distances(
    within: Any, controls: Any, by: str | None, shapes: np.ndarray
) -> tuple[np.ndarray, tuple[float, float]]:
    """The outer edges of the bands, and the two edges of the ring of controls."""
    if not (isinstance(within, Real) and 0 <= float(within) < np.inf):
        raise InputError(f"within is a distance in metres, such as 500; got {within!r}.")
    if not within and (shapely.get_dimensions(shapes) < 2).any():
        raise InputError("A point or a line has no inside. Give within a distance, such as 500.")
    within = float(within)
    ring = np.ravel(within + max(2 * within, 1000) if controls is None else controls)
    ring = np.append(within, ring) if len(ring) == 1 and ring.dtype.kind in "iuf" else ring
    if not (len(ring) == 2 and ring.dtype.kind in "iuf" and within <= ring[0] < ring[1] < np.inf):
        raise InputError(
            f"The controls must lie further off than {within:g} m. Give the distance at which they "
            f"end, or the two between which they lie; got {controls!r}."
        )
    inner, outer = map(float, ring)
    if by != "distance":
        return np.array([within]), (inner, outer)
    edge = inner if inner > within else (within + outer) / 2
    return np.unique([within / 2, within, (within + edge) / 2, edge]), (edge, outer)


def _panel(valuation: "Valuation") -> Panel:
    market, sales = valuation.market, valuation.used_sales
    encoded, spread = narrowed(market.dwellings, sales)
    time = years_after(dates_of(sales), market.latest)
    table = market.dwellings.table(encoded).assign(time=time)
    given = pd.DataFrame(
        observed_prices(table, spread, sales, np.ones(len(sales)), market.estimator.level)
    )
    given["earliest"], given["latest"] = (
        years_after(each, market.latest) for each in _first_and_last_days(sales)
    )
    return Panel.of(valuation.resolved, given)


def _first_and_last_days(sales: pd.DataFrame) -> tuple[pd.Series, pd.Series]:
    """The days between which each sale took place, as a register may give only months or years."""
    dates = dates_of(sales)
    has_day = dates.notna() & np.asarray(sales["date"].notna() if "date" in sales else False)
    days, grain = dates[has_day].dt, "D"
    if days.day.nunique() == 1:
        months = days.month.unique()
        grain = "Y" if len(months) == 1 else "Q" if np.ptp(months % 3) == 0 else "M"
    fine, years = dates.dt.to_period(grain).dt, dates.dt.to_period("Y").dt
    first = fine.start_time.where(has_day, years.start_time)
    last = fine.end_time.where(has_day, years.end_time).dt.normalize()
    # A sale with no date at all may lie on either side of any day.
    return first.fillna(first.min()), last.fillna(last.max())


def _warn_of_uncounted(labels: pd.Index, is_studied: np.ndarray, counted: np.ndarray) -> None:
    is_thin = is_studied & ~np.isin(np.arange(len(labels)), counted)
    if not is_studied.all():
        warn(
            f"{(~is_studied).sum():,} of the {len(labels):,} places, such as "
            f"{labels[is_studied.argmin()]}, are left out, as their dates lie outside the period "
            "of the sales."
        )
    if is_thin.any() and len(counted):
        warn(
            f"{is_thin.sum():,} of the {len(labels):,} places, such as {labels[is_thin.argmax()]}, "
            "are left out, as too few homes sold near them or in their rings before or after "
            f"their dates. {FEWEST_SALES} sales on each side are enough."
        )


def _zones(shapes: np.ndarray, bands: np.ndarray) -> np.ndarray:
    discs = np.array([shapely.union_all(shapely.buffer(shapes, edge)) for edge in bands])
    return np.append(discs[:1], shapely.difference(discs[1:], discs[:-1]))


def _reported(table: pd.DataFrame, by: str | None) -> pd.DataFrame:
    conditions = {
        FEW_SALES: table["effect"].isna(),
        FEW_PLACEBOS: table["p_value"].isna(),
        BEFORE: table.index < 0 if by == "period" else False,
        TRENDING: (table["trend_low"] > 0) | (table["trend_high"] < 0),
        RISE: table["low"] > 0,
        FALL: table["high"] < 0,
    }
    verdict = np.select(list(conditions.values()), list(conditions), UNCLEAR)
    answer = table[_IN_PER_CENT].apply(per_cent).assign(verdict=pd.Categorical(verdict, VERDICTS))
    answer.insert(3, "p_value", table["p_value"])
    return answer.assign(**table[["places", "before", "after"]].fillna(0).astype(int))
