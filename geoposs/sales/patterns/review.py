"""What the prices, dates and points suggest of the rows that passed the screens."""

from dataclasses import dataclass, field
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd

from geoposs.data_schemas.ranges import range_columns, ranges_of
from geoposs.data_schemas.sales import AREA, TYPE
from geoposs.io.sales.areas import LARGE_HOME, SMALL_HOME
from geoposs.io.sales.days import are_years_built
from geoposs.io.sales.fields import Fields
from geoposs.io.tables.cells import distinct_texts, fold, row_name, to_text
from geoposs.sales.patterns import traits as tests
from geoposs.sales.patterns.baseline import Baseline
from geoposs.sales.patterns.ceilings import at_ceiling
from geoposs.sales.patterns.dates import stragglers
from geoposs.sales.patterns.deals import cancelled_by_days, priced_together
from geoposs.sales.patterns.kinds import loans, odd_kinds, other_market
from geoposs.sales.patterns.points import catch_alls, on_centres
from geoposs.sales.placing import Placed, places_of
from geoposs.sales.record import Reading
from geoposs.sales.screening.deeds import is_pinned, same_home_and_day
from geoposs.sales.status import Reason, Statuses
from geoposs.streets.dates import YEAR

_FEWEST_SALES, _FEWEST_POINTS = 20, 5
_MOST_ZONES = 500


@dataclass
class Findings:
    #: With their cells mended.
    sales: gpd.GeoDataFrame
    weight: np.ndarray
    #: The traits that describe the home alone, those that are someone's valuation of it, and those
    #: that describe its place.
    traits: list[str]
    assessments: list[str] = field(default_factory=list)
    place_traits: list[str] = field(default_factory=list)
    #: How traits were read, by name, so that homes are read alike.
    rules: dict[str, dict[str, Any]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    #: Why it cannot be told which rows are sales, and why no valuation can be made of them.
    refusals: list[str] = field(default_factory=list)
    objections: list[str] = field(default_factory=list)


def review(
    sales: gpd.GeoDataFrame, fields: Fields, placed: Placed, status: Statuses, reading: Reading
) -> Findings:
    """Rows that must not move the map get a reason in `status`. Most findings cost no row."""
    found = Findings(sales, np.ones(len(sales)), list(dict.fromkeys(reading.traits)))
    if not status.used.any():
        return found
    _check_ceiling(found)
    has_point = placed.found.way == 0
    xy = places_of(placed.found, np.arange(len(sales)), None)[["x", "y"]].to_numpy()
    xy = np.where(has_point[:, None], xy, np.nan)
    facts = fields.values.reindex(columns=["price", AREA, "year"]).assign(x=xy[:, 0], y=xy[:, 1])
    table = fields.table.drop(columns="price")
    for name, rows in cancelled_by_days(fields):
        status.give(Reason("a cancelled contract, it seems", "cancelled"), rows, name)
    if split := other_market(table, facts, status.used):
        status.give(Reason(split.reason, "other-markets"), split.rows)
    is_told = status.used & is_pinned(fields) & (facts[AREA] > 0).to_numpy()
    home = np.where(is_told, same_home_and_day(fields), -1)
    if split := loans(table, facts["price"].to_numpy(), home):
        status.give(Reason(split.reason, "not-market"), split.rows)
    together = priced_together(fields, status.used)
    status.give(
        Reason("one price for several homes, it seems", "several-parcels"), together, "price"
    )
    _check_dates(found, fields, status)
    if not (standing := status.used).any():
        return found
    _check_areas(found, facts, standing, is_told=bool(reading.units.get(AREA)))
    if "vague-locations" not in reading.kept:
        _check_points(found, xy[standing])

    facts[["x", "y"]] = xy if has_point[standing].mean() > 0.5 else _by_name(sales)
    kinds = sales[TYPE] if TYPE in sales else pd.Series("", sales.index)
    base = Baseline.of(facts, kinds, standing)
    strays = Reason("at a point that gathers homes from all over town", "vague-locations")
    status.give(strays, catch_alls(base, xy))
    base = base[status.used[base.rows]]
    if "other-markets" not in reading.kept:
        _check_kinds(found, base)
    _check_traits(found, base)
    return found


def _check_ceiling(found: Findings) -> None:
    sales = found.sales
    price, (low, high) = sales["price"].to_numpy(float, na_value=np.nan), ranges_of(sales, "price")
    if (is_capped := at_ceiling(price) & np.isnan(low) & np.isnan(high)).any():
        ceiling = f"{np.nanmax(price):,.10g}"
        found.notes.append(
            f"{is_capped.sum():,} sales have the highest price, {ceiling}, so it is taken to mean "
            f"{ceiling} or more. If it is exact, give it as both price_low and price_high."
        )
        found.sales = sales.assign(price_low=np.where(is_capped, price, low), price_high=high)


def _by_name(sales: pd.DataFrame) -> np.ndarray:
    """Made-up positions in which the sales of one street or zone are neighbours."""
    for name in ("street", "address", "postcode", "zone"):
        if name in sales:
            codes, texts = distinct_texts(sales[name])
            names = (
                texts
                if name in ("postcode", "zone")
                else texts.str.replace(r"^\S*\d\S*|\S*\d\S*$", "", regex=True)
            )
            group = pd.factorize(fold(names), sort=True)[0][codes].astype(float)
            within = np.random.default_rng(0).uniform(0, 1e3, len(sales))
            return np.column_stack([np.where(group < 0, np.nan, group * 1e4), within])
    return np.full((len(sales), 2), np.nan)


def _check_dates(found: Findings, fields: Fields, status: Statuses) -> None:
    if "year" not in fields.values:
        return
    years, dates = fields.values["year"], fields.values["date"]
    if "date" not in found.sales and are_years_built(years.to_numpy()):
        found.objections.append(
            f"The sales' 'year' goes back to {years.min():.0f}, as years of building do. "
            "If it is that, rename it and give it as a trait. If homes were sold then, "
            "call it 'date'."
        )
        return
    time = ((dates - pd.Timestamp(2000, 1, 1)) / YEAR).where(status.used).to_numpy(float)
    stray = Reason("a date far from all the others", "impossible-dates")
    status.give(stray, stragglers(time), fields.columns["date"])


def _check_areas(found: Findings, facts: pd.DataFrame, standing: np.ndarray, is_told: bool) -> None:
    area = facts[AREA].where(standing).to_numpy()
    if np.isnan(area).all():
        return
    if np.nanmedian(area) > LARGE_HOME and not is_told:
        found.objections.append(
            f"Half the sales have an 'area' over {np.nanmedian(area):,.0f}, which is no floor area "
            "in m². If it is in square feet, multiply it by 0.0929, or pass the sales through "
            "geoposs.read_sales with area_unit='sqft' (or 'm2', if homes are that large). "
            "If it is a plot or a zone, rename it."
        )
    if np.nanmedian(area) < SMALL_HOME / 2:
        found.objections.append(
            f"Half the sales have an 'area' under {np.nanmedian(area):.2g}, which is no floor area "
            "in m². If it is a plot in hectares or acres, or a number of rooms, rename it."
        )
    if (other := f"{AREA}_in_file") in found.sales:
        codes = to_text(found.sales[other]).dropna().unique().tolist()
        are_zones = len(codes) <= min(_MOST_ZONES, len(area) / 5)
        found.rules[other] = {"zones": sorted(codes) if are_zones else []}
    if (is_false := tests.false_areas(area, facts["price"].to_numpy())).any():
        commonest = pd.Series(area[is_false]).mode().iloc[0]
        found.notes.append(
            f"{is_false.sum():,} floor areas, such as {commonest:,.6g}, are far from what their "
            "prices suggest, so they count as unknown."
        )
        facts[AREA] = facts[AREA].mask(is_false)
        found.sales = found.sales.assign(**{AREA: found.sales[AREA].mask(is_false)})


def _check_points(found: Findings, xy: np.ndarray) -> None:
    spots = xy.round() @ [1, 1j]
    if np.isfinite(spots).sum() < max(_FEWEST_SALES, len(spots) / 2):
        return
    points = len(np.unique(spots[np.isfinite(spots)]))
    fault = on_centres(xy)
    if fault is None and points < _FEWEST_POINTS:
        fault = f"The sales lie on only {points} points, which says nothing of other streets."
    if fault:
        found.objections.append(
            f"{fault} Give each sale its own point or address, or give the zones. "
            "If these are real buildings, set the keep "
            "option to vague-locations, and trust no value away from them."
        )


def _check_kinds(found: Findings, base: Baseline) -> None:
    ours = ["price", AREA, TYPE, *found.traits]
    others = found.sales.drop(columns=[*ours, *range_columns(ours)], errors="ignore")
    others = pd.DataFrame(others).iloc[base.rows]
    odd = (each for each in odd_kinds(others, base) if not tests.is_band(base, others[each[0]]))
    if first := next(odd, None):
        name, kind, factor = first
        found.notes.append(
            f"The sales where '{name}' is {kind} fetch {factor:.2g} times the price of like homes "
            "next door. If they are gifts, loans, shops or the like, leave them out with the "
            "where option. If they are homes of another sort, give that column as a trait."
        )


def _check_traits(found: Findings, base: Baseline) -> None:
    names = [name for name in dict.fromkeys(found.traits) if name not in (AREA, TYPE)]
    for name in names:
        cells = found.sales[name]
        if rule := tests.rule_for(cells):
            found.rules[name], mended = found.rules.get(name, {}) | rule, tests.by_rule(cells, rule)
            found.sales = found.sales.assign(**{name: mended.array})
            if len(lost := cells[cells.notna().to_numpy() & mended.isna().to_numpy()]):
                found.notes.append(
                    f"'{name}' is unknown for {len(lost):,} sales whose cell is no true number, "
                    f"such as '{lost.iloc[0]}' in {row_name(lost, lost.index[0])}."
                )
    sample = pd.DataFrame(found.sales[names]).iloc[base.rows]
    if leaks := tests.made_from_price(base, sample):
        listed = " and ".join(f"'{name}'" for name in leaks)
        subject = f"The trait {listed} gives" if len(leaks) == 1 else f"The traits {listed} give"
        which = "it" if len(leaks) == 1 else "one"
        found.objections.append(
            f"{subject} the price away, so {which} must have been made from the price, as a "
            "price per area, a price band or a tax is. A home that is not yet sold has no such "
            "figure, and the ranges would be far too narrow. Leave it out of the traits."
        )
    for name in (name for name in names if name not in leaks):
        if tests.is_assessment(base, sample[name]):
            found.assessments.append(name)
            found.notes.append(
                f"'{name}' rises with the worth of the place, as an assessed value does, so it "
                "helps to value single homes and is left out of the streets' values."
            )
        elif tests.is_place(base, sample[name]):
            found.place_traits.append(name)
            found.notes.append(
                f"'{name}' describes the place and not the home, so prices are not adjusted for "
                "it. The streets' values hold its effect."
            )
        else:
            continue
        found.traits = [each for each in found.traits if each != name]
