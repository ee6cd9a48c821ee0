"""What the prices, dates and points suggest of the rows that passed the screens."""

from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd

from geoposs.data_schemas.ranges import range_columns, ranges_of, with_stand_ins
from geoposs.data_schemas.sales import AREA, PLACED_SALES, TYPE
from geoposs.io.sales.areas import LARGE_HOME, SMALL_HOME
from geoposs.io.sales.days import are_years_built
from geoposs.io.sales.fields import Fields
from geoposs.io.sales.vocabulary import PARCEL_COLUMNS
from geoposs.io.tables.cells import distinct_texts, fold, row_name, to_text
from geoposs.io.tables.columns import find_all
from geoposs.io.tables.stand_ins import stand_ins
from geoposs.sales.addresses.parts import PLACE_COLUMNS
from geoposs.sales.patterns import columns, deals, points, traits
from geoposs.sales.patterns.baseline import Baseline
from geoposs.sales.patterns.ceilings import at_ceiling
from geoposs.sales.patterns.chasing import follows_the_sales
from geoposs.sales.patterns.dates import stragglers
from geoposs.sales.patterns.findings import FEWEST_SALES, Findings
from geoposs.sales.patterns.markets import OTHER_MARKETS, fit_own_kinds, take_other_markets
from geoposs.sales.placing import Placed, places_of
from geoposs.sales.record import AUTO, Reading
from geoposs.sales.status import Reason, Statuses
from geoposs.streets.dates import YEAR

_STRAY_DATE = Reason("a date far from all the others", "impossible-dates")
_ABOUT_PLACES = ("id_parcelle", "county", "locality", "district", "region", "section", "block")
_MOST_ZONES = 500
# How far the rows that share the middle of a street or a zone are spread around it.
_BLUR_METRES = 25.0


def review(
    sales: gpd.GeoDataFrame, fields: Fields, placed: Placed, status: Statuses, reading: Reading
) -> Findings:
    """Rows that must not move the map get a reason in `status`. Most findings cost no row."""
    named = [name for name in dict.fromkeys(reading.traits) if name != AUTO or name in sales]
    found = Findings(sales, np.ones(len(sales)), named)
    if not status.used.any():
        return found
    facts = _facts(fields, placed)
    own_points = facts[["x", "y"]].where(facts["blur"] == 0).to_numpy()
    _check_dates(found, facts, status, fields.columns.get("date"))
    _check_ceiling(found, facts, status.used)
    deals.mark_other_deals(status, fields, np.isnan(np.fmax(*ranges_of(found.sales, "price"))))
    if not status.used.any():
        return found
    _check_unit(found, facts, status.used, is_told=bool(reading.units.get(AREA)))
    if "vague-locations" not in reading.kept:
        found.objections += filter(None, [points.too_few(own_points[status.used])])

    base = Baseline.of(facts, status.used)
    _read_traits(found, base, [name for name in named if name not in (AREA, TYPE)])
    if len(base) < FEWEST_SALES:
        return found
    _sort_traits(found, base)
    unused = _unused(found, reading)
    base = found.added_to(base, found.traits)
    suspects: list[str] = []
    if OTHER_MARKETS not in reading.kept:
        base, suspects = take_other_markets(found, base, status, unused)
    if _blank_false_areas(found, facts, status.used):
        base = Baseline.of(facts, status.used)
        base = found.added_to(base, found.traits)
    if AUTO in reading.traits and AUTO not in named:
        base = _choose_traits(found, base, unused)
    unused = [name for name in unused if name not in found.traits]
    base = fit_own_kinds(found, base, status.used, [name for name in suspects if name in unused])
    treated = {entry["column"] for entry in found.columns}
    table = found.sample(base, [name for name in unused if name not in treated])
    found.columns += columns.described(base, table, found.traits, status.used.sum() / len(base))
    if "vague-locations" not in reading.kept:
        telling = [name for name in table if str(name) in {e["column"] for e in found.columns}]
        base = found.added_to(base, telling)
        _weigh_catch_alls(found, base, np.where(status.used[:, None], own_points, np.nan))
    return found


def _facts(fields: Fields, placed: Placed) -> pd.DataFrame:
    """What `Baseline.of` takes."""
    values, found = fields.values, placed.found
    facts = values.reindex(columns=["price", AREA, "year", TYPE])
    facts["time"] = (
        (values["date"] - pd.Timestamp(2000, 1, 1)) / YEAR if "date" in values else np.nan
    )
    xy = places_of(found, np.arange(len(values)), None)[["x", "y"]].to_numpy()
    blur = np.where(found.way > 0, _BLUR_METRES, 0.0)
    if placed.streets is None and np.isfinite(xy[:, 0]).mean() <= 0.5:
        xy, blur = _by_name(fields), np.full(len(xy), _BLUR_METRES)
    return facts.assign(x=xy[:, 0], y=xy[:, 1], blur=blur)


def _by_name(fields: Fields) -> np.ndarray:
    """Made-up positions in which the sales of one street, or else of one zone, are neighbours."""
    cells, x, y = fields.place.cells, np.full(len(fields.table), np.nan), 0.0
    for role in [role for role in ("street", "address", "postcode", "zone") if role in cells][:1]:
        codes, texts = distinct_texts(cells[role])
        if role in ("street", "address"):
            texts = texts.str.replace(r"^\S*\d\S*|,.*|\S*\d\S*$", "", regex=True)
        group = pd.factorize(fold(texts), sort=True)[0][codes]
        x = np.where(group < 0, np.nan, 1e3 * group)
    if "town" in cells:
        y = 1e8 * pd.factorize(to_text(cells["town"]), sort=True)[0]
    return np.column_stack([x, x * 0 + y])


def _check_dates(found: Findings, facts: pd.DataFrame, status: Statuses, column: Any) -> None:
    if column == "year" and are_years_built(facts["year"].to_numpy()):
        found.objections.append(
            f"The sales' 'year' goes back to {facts['year'].min():.0f}, as years of building do. "
            "If it is that, rename it and give it as a trait. If homes were sold then, "
            "call it 'date'."
        )
    else:
        status.give(_STRAY_DATE, stragglers(facts["time"].where(status.used).to_numpy()), column)


def _check_ceiling(found: Findings, facts: pd.DataFrame, used: np.ndarray) -> None:
    low, high = ranges_of(found.sales, "price")
    price, is_exact = facts["price"].where(used).to_numpy(), np.isnan(low) & np.isnan(high)
    is_top = price == np.nanmax(price)
    # A ceiling that some rows state, as those of an earlier download do, holds for the rest.
    if not (is_top & np.isfinite(low) & np.isnan(high)).any():
        is_top = at_ceiling(price, *(facts[each].to_numpy() for each in (["x", "y"], "time", AREA)))
    if (is_capped := is_top & is_exact).any():
        ceiling = f"{np.nanmax(price):,.10g}"
        found.notes.append(
            f"{is_capped.sum():,} sales have the highest price, {ceiling}, so it is taken to mean "
            f"{ceiling} or more. If it is exact, give it as both price_low and price_high."
        )
        found.sales = found.sales.assign(price_low=np.where(is_capped, price, low), price_high=high)


def _check_unit(found: Findings, facts: pd.DataFrame, used: np.ndarray, is_told: bool) -> None:
    if (area := facts[AREA][used].dropna()).empty:
        return
    if area.median() > LARGE_HOME and not is_told:
        found.objections.append(
            f"Half the sales have an 'area' over {area.median():,.0f}, which is no floor area "
            "in m². If it is in square feet, multiply it by 0.0929, or pass the sales through "
            "geoposs.read_sales with area_unit='sqft' (or 'm2', if homes are that large). "
            "If it is a plot or a zone, rename it."
        )
    if area.median() < SMALL_HOME / 2:
        found.objections.append(
            f"Half the sales have an 'area' under {area.median():.2g}, which is no floor area "
            "in m². If it is a plot in hectares or acres, or a number of rooms, rename it."
        )
    if (other := f"{AREA}_in_file") in found.sales:
        codes = to_text(found.sales[other]).dropna().unique().tolist()
        are_zones = len(codes) <= min(_MOST_ZONES, len(facts) / 5)
        found.rules[other] = {"zones": sorted(codes) if are_zones else []}
    _blank_areas(found, facts, facts[AREA].isin(stand_ins(area.to_numpy())).to_numpy())


def _blank_false_areas(found: Findings, facts: pd.DataFrame, used: np.ndarray) -> bool:
    area, price = facts[AREA].where(used).to_numpy(), facts["price"].to_numpy()
    return _blank_areas(found, facts, traits.false_areas(area, price))


def _blank_areas(found: Findings, facts: pd.DataFrame, is_false: np.ndarray) -> bool:
    if is_false.any():
        found.notes.append(
            f"{is_false.sum():,} floor areas, such as {facts[AREA][is_false].mode()[0]:,.6g}, are "
            "far from what their prices suggest, so they count as unknown."
        )
        facts[AREA] = facts[AREA].mask(is_false)
        found.sales = found.sales.assign(**{AREA: found.sales[AREA].mask(is_false)})
    return bool(is_false.any())


def _unused(found: Findings, reading: Reading) -> list[str]:
    """The columns that are neither ours, nor traits, nor the source of one of ours."""
    ours = [*(column.name for column in PLACED_SALES.columns), *PLACE_COLUMNS, *reading.traits]
    ours += [*reading.columns.values(), *(n for names in reading.words.values() for n in names)]
    sales = found.sales
    ours += map(str, find_all(sales, [*PARCEL_COLUMNS, *_ABOUT_PLACES]))
    taken = {*ours, *range_columns(map(str, sales)), f"{AREA}_in_file"}
    kinds = {n: kind for n, kind in sales.dtypes.items() if isinstance(n, str) and n not in taken}
    return [
        name for name, kind in kinds.items() if kind.kind not in "Mm" and kind.name != "geometry"
    ]


def _read_traits(found: Findings, base: Baseline, names: list[str]) -> None:
    for name in names:
        cells = found.sales[name]
        if rule := traits.rule_for(cells, base):
            found.rules[name] = found.rules.get(name, {}) | rule
            mended = traits.by_rule(cells, rule)
            found.sales = found.sales.assign(**{name: mended.array})
            if len(lost := cells[cells.notna().to_numpy() & mended.isna().to_numpy()]):
                found.notes.append(
                    f"'{name}' is unknown for {len(lost):,} sales whose cell is no true number, "
                    f"such as '{lost.iloc[0]}' in {row_name(lost, lost.index[0])}."
                )


def _sort_traits(found: Findings, base: Baseline) -> None:
    """Refuse those made from the price, and list apart those that hold the worth of the place."""
    sample = found.sample(base, [name for name in found.traits if name not in (AREA, TYPE)])
    if leaks := traits.made_from_price(base, sample):
        listed = " and ".join(f"'{name}'" for name in leaks)
        subject = f"The trait {listed} gives" if len(leaks) == 1 else f"The traits {listed} give"
        which = "it" if len(leaks) == 1 else "one"
        found.objections.append(
            f"{subject} the price away, so {which} must have been made from the price, as a "
            "price per area, a price band or a tax is. A home that is not yet sold has no such "
            "figure, and the ranges would be far too narrow. Leave it out of the traits."
        )
    for name, cells in sample.drop(columns=leaks).items():
        if traits.is_assessment(base, cells):
            if sign := follows_the_sales(base, cells):
                found.objections.append(
                    f"The assessed value '{name}' seems to have been set after the sales, since "
                    f"{sign}. The ranges of unsold homes would be too narrow. Give the assessment "
                    "that stood before each sale, or leave it out of the traits."
                )
                continue
            found.assessments.append(name)
            found.notes.append(
                f"'{name}' rises with the worth of the place, as an assessed value does, so it "
                "helps to value single homes and is left out of the streets' values."
            )
        elif traits.is_place(base, cells):
            found.place_traits.append(name)
            found.notes.append(
                f"'{name}' describes the place and not the home, so it is no part of the reference "
                "home. It counts for each home, and a street has that of its nearest sales."
            )
    found.traits = [n for n in found.traits if n not in (*found.assessments, *found.place_traits)]


def _choose_traits(found: Findings, base: Baseline, unused: list[str]) -> Baseline:
    unused = [name for name in unused if name not in {kind.column for kind in found.unweighted}]
    table = with_stand_ins(pd.DataFrame(found.sales).iloc[base.rows], unused)[unused]
    table = table.apply(lambda cells: traits.by_rule(cells, traits.rule_for(cells)))
    named = found.sample(base, [name for name in found.traits if name not in (AREA, TYPE)])
    chosen = columns.helpful(base, table, named)
    found.sales = with_stand_ins(found.sales, chosen)
    _read_traits(found, base, chosen)
    found.traits += chosen
    return found.added_to(base, chosen)


def _weigh_catch_alls(found: Findings, base: Baseline, xy: np.ndarray) -> None:
    spots = xy.round() @ [1, 1j]
    for point in points.catch_alls(base):
        if (rows := spots == point).any():
            found.weight[rows] = 1 / rows.sum()
            found.notes.append(
                f"{rows.sum():,} sales share one point, and their prices scatter as the whole "
                "town's do. A geocoder may have left them there, so together they count as one."
            )
