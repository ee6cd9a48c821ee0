"""The checks at the door of `value`. Each fault is mended, set aside and counted, or refused."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from pyproj import CRS

from geoposs.data_schemas.ranges import range_columns
from geoposs.data_schemas.sales import SALES
from geoposs.io.layers.coordinates import Positions
from geoposs.io.sales.areas import LARGE_HOME, SMALL_HOME
from geoposs.io.sales.deals import are_rents
from geoposs.io.sales.frames import screen_frame
from geoposs.io.sales.options import Options
from geoposs.io.tables.cells import distinct_texts, fold, row_name, to_text
from geoposs.market.adjusting import checked_traits
from geoposs.market.dwellings import AREA, TYPE
from geoposs.screening import traits as tests
from geoposs.screening.baseline import Baseline
from geoposs.screening.dates import STRAY_DATE, are_years_built, stragglers
from geoposs.screening.markets import odd_kinds, other_market
from geoposs.screening.points import catch_alls, on_centres
from geoposs.screening.stand_ins import false_areas
from geoposs.streets.dates import YEAR, dates_of

_FEWEST_SALES, _FEWEST_POINTS = 20, 5
_MOST_ZONES = 500


@dataclass
class Screened:
    """The sales with their cells mended, and what was found."""

    sales: gpd.GeoDataFrame
    #: For each row, why it is set aside, or empty text.
    reasons: np.ndarray
    #: The traits that describe the home alone, and those that are someone's valuation of it.
    traits: list[str]
    assessments: list[str] = field(default_factory=list)
    #: How traits were read, by name, so that homes are read alike.
    rules: dict[str, dict[str, Any]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    refusals: list[str] = field(default_factory=list)
    screens_off: set[str] = field(default_factory=set)
    rents: bool = False

    def set_aside(self, reason: str, rows: np.ndarray, screen: str) -> None:
        if screen not in self.screens_off:
            self.reasons[rows & (self.reasons == "")] = reason

    def account(self) -> dict[str, Any]:
        counts = Counter(filter(None, self.reasons)).most_common()
        return {"set_aside": dict(counts), "notes": self.notes, "refusals": self.refusals}

    def lines(self) -> list[tuple[str, str]]:
        """The account as pairs of a heading and a sentence."""
        counts = self.account()["set_aside"].items()
        return [
            *(("Not valued", f"{count:,}  {reason}") for reason, count in counts),
            *(("Note", note) for note in self.notes),
            *(("Refused", refusal) for refusal in self.refusals),
        ]


def screen_sales(
    sales: gpd.GeoDataFrame,
    traits: Sequence[str] = (),
    keep: str | Sequence[str] | None = None,
    at_centre: np.ndarray | None = None,
) -> Screened:
    """Check what the sales do, whatever their columns are called. The input is not changed.

    The points marked `at_centre` stand for zones, and do not count as points.

    >>> import geoposs
    >>> sales = geoposs.simulate_town(size=200).sales
    >>> screen_sales(sales.assign(tax=sales["price"] / 100), ["tax"]).refusals[0][:44]
    "The trait 'tax' gives the price away, so it "
    """
    SALES.validate(sales)
    read = sales.attrs.get("read")
    sales, notes = _with_one_year(sales)
    found = Screened(
        sales, np.full(len(sales), "", object), checked_traits(sales, traits), notes=notes
    )
    found.screens_off = Options(keep=keep).screens_off | set((read or {}).get("kept", ()))
    positions, dates = _positions(sales), dates_of(sales)
    if at_centre is not None:
        x, y = np.where(at_centre, np.nan, [positions.x, positions.y])
        positions = Positions(x, y, positions.crs)
    xy = positions.metres()
    facts = pd.DataFrame({name: _positive(sales, name) for name in ("price", AREA)})
    facts = facts.assign(date=dates, year=dates.dt.year.astype(float), x=xy[:, 0], y=xy[:, 1])
    has_price = facts["price"].notna().to_numpy()
    if not has_price.any():
        return found

    if read is None:
        values = facts.drop(columns=["x", "y"])
        found.reasons = screen_frame(sales, values, positions, found.screens_off)
    elif split := other_market(sales.drop(columns="price"), facts, has_price):
        found.set_aside(split.reason, split.rows, "other-markets")
    _check_dates(found, facts)
    standing = has_price & (found.reasons == "")
    if not standing.any():
        return found
    found.rents = bool((read or {}).get("rents")) or are_rents(sales, "price", standing)
    _check_areas(found, facts, standing, is_told=bool(read and read.get("units", {}).get("area")))
    _check_points(found, xy[standing])

    facts[["x", "y"]] = xy if positions.known[standing].mean() > 0.5 else _by_name(sales)
    kinds = sales[TYPE] if TYPE in sales else pd.Series("", sales.index)
    base = Baseline.of(facts, kinds, standing)
    strays = catch_alls(base, xy)
    found.set_aside("at a point that gathers homes from all over town", strays, "vague-locations")
    base = base[found.reasons[base.rows] == ""]
    _check_kinds(found, base)
    _check_traits(found, base)
    return found


def _with_one_year(sales: gpd.GeoDataFrame) -> tuple[gpd.GeoDataFrame, list[str]]:
    """A date is better than a year that disagrees with it, be that a tax year or a year built."""
    if not {"date", "year"} <= set(sales):
        return sales, []
    given, dated = (
        tests.as_numbers(sales["year"]),
        dates_of(sales[["date"]]).dt.year.to_numpy(float),
    )
    apart = np.abs(given - dated)[np.isfinite(given + dated)]
    if not apart.any():
        return sales, []
    is_other = (apart > 1).mean() > 0.5
    years = dated if is_other else np.where(np.isnan(dated), given, dated)
    note = (
        "The sales are dated by 'date'. Their 'year' is something else, and is now 'year_in_file'."
    )
    return sales.assign(year=pd.array(years, "Int64"), year_in_file=sales["year"]), [note] * int(
        is_other
    )


def _positions(sales: pd.DataFrame) -> Positions:
    if getattr(sales, "active_geometry_name", None) not in sales or sales.crs is None:
        nowhere = np.full(len(sales), np.nan)
        return Positions(nowhere, nowhere, CRS.from_epsg(4326))
    box = shapely.bounds(sales.geometry.to_numpy())
    x, y = ((box[:, :2] + box[:, 2:]) / 2).T
    return Positions(x, y, sales.crs)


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


def _positive(sales: pd.DataFrame, name: str) -> np.ndarray:
    numbers = tests.as_numbers(sales[name]) if name in sales else np.full(len(sales), np.nan)
    return np.where(numbers > 0, numbers, np.nan)


def _check_dates(found: Screened, facts: pd.DataFrame) -> None:
    sales = found.sales
    if "date" not in sales and are_years_built(facts["year"].to_numpy()):
        found.refusals.append(
            f"The sales' 'year' goes back to {facts['year'].min():.0f}, as years of building do. "
            "If it is that, rename it and give it as a trait. If homes were sold then, "
            "call it 'date'."
        )
        return
    years = ((facts["date"] - pd.Timestamp(2000, 1, 1)) / YEAR).where(found.reasons == "")
    strays = stragglers(years.to_numpy(float))
    found.set_aside(STRAY_DATE, strays, "impossible-dates")


def _check_areas(found: Screened, facts: pd.DataFrame, standing: np.ndarray, is_told: bool) -> None:
    area = facts[AREA].where(standing).to_numpy()
    if np.isnan(area).all():
        return
    if np.nanmedian(area) > LARGE_HOME and not is_told:
        found.refusals.append(
            f"Half the sales have an 'area' over {np.nanmedian(area):,.0f}, which is no floor area "
            "in m². If it is in square feet, multiply it by 0.0929, or pass the sales through "
            "geoposs.read_sales with area_unit='sqft' (or 'm2', if homes are that large). "
            "If it is a plot or a zone, rename it."
        )
    if np.nanmedian(area) < SMALL_HOME / 2:
        found.refusals.append(
            f"Half the sales have an 'area' under {np.nanmedian(area):.2g}, which is no floor area "
            "in m². If it is a plot in hectares or acres, or a number of rooms, rename it."
        )
    if (other := f"{AREA}_in_file") in found.sales:
        codes = to_text(found.sales[other]).dropna().unique().tolist()
        are_zones = len(codes) <= min(_MOST_ZONES, len(area) / 5)
        found.rules[other] = {"zones": sorted(codes) if are_zones else []}
    if (is_false := false_areas(area, facts["price"].to_numpy())).any():
        commonest = pd.Series(area[is_false]).mode().iloc[0]
        found.notes.append(
            f"{is_false.sum():,} floor areas, such as {commonest:,.6g}, are far from what their "
            "prices suggest, so they count as unknown."
        )
        facts[AREA] = facts[AREA].mask(is_false)
        found.sales = found.sales.assign(**{AREA: found.sales[AREA].mask(is_false)})


def _check_points(found: Screened, xy: np.ndarray) -> None:
    spots = xy.round() @ [1, 1j]
    if np.isfinite(spots).sum() < max(_FEWEST_SALES, len(spots) / 2):
        return
    points = len(np.unique(spots[np.isfinite(spots)]))
    fault = on_centres(xy)
    if fault is None and points < _FEWEST_POINTS:
        fault = f"The sales lie on only {points} points, which says nothing of other streets."
    if fault and "vague-locations" not in found.screens_off:
        found.refusals.append(
            f"{fault} Give each sale its own point or address, or give the zones. "
            "If these are real buildings, set the keep "
            "option to vague-locations, and trust no value away from them."
        )


def _check_kinds(found: Screened, base: Baseline) -> None:
    ours = ["price", AREA, TYPE, *found.traits]
    others = found.sales.drop(columns=[*ours, *range_columns(ours)], errors="ignore")
    others = pd.DataFrame(others).iloc[base.rows]
    odd = (each for each in odd_kinds(others, base) if not tests.is_band(base, others[each[0]]))
    if "other-markets" not in found.screens_off and (first := next(odd, None)):
        name, kind, factor = first
        found.notes.append(
            f"The sales where '{name}' is {kind} fetch {factor:.2g} times the price of like homes "
            "next door. If they are gifts, loans, shops or the like, leave them out with the "
            "where option. If they are homes of another sort, give that column as a trait."
        )


def _check_traits(found: Screened, base: Baseline) -> None:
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
        found.refusals.append(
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
            found.notes.append(
                f"'{name}' describes the place and not the home, so prices are not adjusted for "
                "it. The streets' values hold its effect."
            )
        else:
            continue
        found.traits = [each for each in found.traits if each != name]
