"""The one pass from a frame of sales to the rows that a model may learn from."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from geoposs.data_schemas.ranges import range_columns, ranges_of
from geoposs.data_schemas.sales import AREA, KIND, LOT, TYPE
from geoposs.errors import InputError, warn
from geoposs.io.sales.fields import Fields
from geoposs.language import ENGLISH, speaking
from geoposs.sales.account import account_of_given, column_in_words, tally
from geoposs.sales.addresses.locating import REMEDIES, WAYS, named_streets, shapes_for
from geoposs.sales.addresses.parts import NAMED
from geoposs.sales.frames import (
    are_plots,
    checked_traits,
    fields_of,
    of_type,
    standardised,
    without_added,
)
from geoposs.sales.matching import doubts_in_words
from geoposs.sales.patterns.copies import originals
from geoposs.sales.patterns.findings import Findings
from geoposs.sales.patterns.review import review
from geoposs.sales.placing import Placed, StreetMap, place_points, place_sales, places_of
from geoposs.sales.record import Reading
from geoposs.sales.screening.limits import apply_limits, token_limit
from geoposs.sales.screening.rules import Screened, screen
from geoposs.sales.status import (
    DUPLICATE,
    FILES_WORD,
    FOR_LAND,
    MERGED,
    ROUGH,
    Reason,
    Statuses,
    checked_screens,
)
from geoposs.streets.dates import dates_of, years_after

#: A market cannot be told from fewer sales.
FEWEST_SALES = 20
#: By their text, the reasons that only a row's own file can give.
SCREENED = {reason.text: reason for reason in (*FILES_WORD, DUPLICATE, MERGED, ROUGH)}
_OTHER_TYPE = Reason("another dwelling type")
_FEW_PLOTS = Reason(f"a building plot, and land needs {FEWEST_SALES} of them")


@dataclass(frozen=True, eq=False)
class Prepared:
    """Sales after the pass. `sales` has every row that was given, in its order, with its status.

    `rows` are the positions of those that are used, in an order that depends on their content
    alone. `places`, `homes`, `time`, `price`, `weight` and `original` have an entry for each of
    those, and are all that a market needs. Building plots are never among them beside homes.
    """

    sales: gpd.GeoDataFrame
    status: Statuses
    reading: Reading
    placed: Placed
    #: The rows that lack nothing but a place on the streets.
    is_unplaced: np.ndarray
    findings: Findings
    #: Why it cannot be told which rows are sales. Any of these stops the run.
    refusals: list[str]

    @property
    def rows(self) -> np.ndarray:
        return self._ordered[0]

    @property
    def places(self) -> pd.DataFrame:
        """As `placing.places_of` describes them, in the metres of ``placed.crs``."""
        return self._ordered[1]

    @property
    def homes(self) -> pd.DataFrame:
        """The area, type, traits and price, with the bounds of any that are ranges."""
        return self._ordered[2]

    @property
    def price(self) -> np.ndarray:
        return self.homes["price"].to_numpy()

    @property
    def latest(self) -> pd.Timestamp | None:
        dates = self._dates[self.status.used]
        return dates.max() if dates.notna().any() else None

    @property
    def time(self) -> np.ndarray:
        """In years up to 0, which is the `latest` sale."""
        return years_after(self._dates[self.rows], self.latest)

    @property
    def weight(self) -> np.ndarray:
        """Above 0 and up to 1. It is less than 1 for a sale whose place is in doubt."""
        return self.findings.weight[self.rows]

    @cached_property
    def original(self) -> np.ndarray:
        """For each used sale, which of them it is a copy of, or else its own number."""
        places, homes = self.places, self.homes
        point = pd.factorize(places[["x", "y"]].to_numpy().round(1) @ [1, 1j])[0]
        building, is_vague = places["building"].to_numpy(), places["set"].to_numpy() >= 0
        point = np.where(is_vague, len(point) + pd.factorize(building)[0], point)
        # Prices that are known only by their band look alike without being copies.
        is_alone = np.isfinite(ranges_of(homes, "price")).any(axis=0) | (is_vague & (building == 0))
        point = np.where(is_alone | (point < 0), -1 - np.arange(len(point)), point)
        described = homes.drop(columns=["price", *range_columns(["price"])], errors="ignore")
        described = pd.util.hash_pandas_object(described.assign(_street=places["street"]), False)
        return originals(point, described.to_numpy(), self.time, self.price)

    @property
    def is_land(self) -> bool:
        """Whether the used sales are all building plots."""
        return LOT in self.sales and bool(are_plots(self.sales)[self.status.used].all())

    @property
    def plots(self) -> "Prepared | None":
        """The same rows, with the building plots that lie beside the homes as the used ones."""
        if not (rows := self.status.has(FOR_LAND)).any():
            return None
        status = Statuses(len(rows))
        status.give(_OTHER_TYPE, ~rows, TYPE)
        sales = _with_status(self.sales, status, self.placed)
        findings = Findings(sales, self.findings.weight, [LOT])
        return replace(self, sales=sales, status=status, findings=findings)

    def assign(self, **columns: Any) -> "Prepared":
        """With further `columns`, which the order of the sales does not depend on."""
        other = replace(self, sales=self.sales.assign(**columns))
        vars(other).update(vars(self) | vars(other))  # what was cached
        return other

    def without(self, rows: Mapping[Reason, np.ndarray]) -> "Prepared":
        """With further rows set aside, by a step that cannot use them."""
        status = deepcopy(self.status)
        for reason, marked in rows.items():
            status.give(reason, marked)
        return replace(self, sales=_with_status(self.sales, status, self.placed), status=status)

    def accept(self, *, to_value: bool = True) -> None:
        """Refuse these sales, or else warn of what was found and set aside.

        What only stands in the way of a valuation is a warning, unless they are `to_value`.
        """
        objections = self.findings.objections
        if refusals := self.refusals + objections * to_value:
            raise InputError(" ".join(refusals))
        with speaking(ENGLISH):  # as every warning is
            treated = [column_in_words(each) for each in self.findings.columns if each["treated"]]
        if notes := objections + self.findings.notes + treated:
            warn(" ".join(notes))
        report_set_aside(self.status, FEWEST_SALES if to_value else 1)

    @cached_property
    def _dates(self) -> pd.Series:
        return dates_of(self.sales)

    @cached_property
    def _ordered(self) -> tuple[np.ndarray, pd.DataFrame, pd.DataFrame]:
        used, streets, traits = (
            np.flatnonzero(self.status.used),
            self.placed.streets,
            self.findings.traits,
        )
        places = places_of(self.placed.found, used, streets and streets.layout)
        wanted = dict.fromkeys([AREA, TYPE, *traits, *range_columns([AREA, *traits, "price"])])
        homes = pd.DataFrame(self.sales).filter(wanted).iloc[used].reset_index(drop=True)
        price = self.sales["price"].to_numpy(float, na_value=np.nan)[used]
        described = pd.DataFrame(price if homes.empty else homes[sorted(homes)])
        described = described.astype(dict.fromkeys(described.select_dtypes("number"), float))
        tie_break = pd.util.hash_pandas_object(described, index=False).to_numpy()
        street = places["street"].to_numpy()
        on_map = street if streets is None else np.argsort(streets.layout.order)[street]
        time = years_after(self._dates[used], self.latest)
        keys = (tie_break, places["building"], price, time, places["x"], places["y"], on_map)
        order = np.lexsort(keys)
        places, homes = (each.iloc[order].reset_index(drop=True) for each in (places, homes))
        return used[order], places, homes.assign(price=price[order])


def prepare(
    sales: pd.DataFrame,
    streets: StreetMap | None = None,
    *,
    traits: str | Sequence[str] = (),
    dwelling_type: str | None = None,
    max_distance: float | None = None,
    keep: str | Sequence[str] | None = None,
    needs_point: bool = True,
) -> Prepared:
    """Screen and place every row, and see what the prices suggest. The input is not changed.

    This neither warns of its findings nor refuses the sales for them: `Prepared.accept` does.

    Parameters
    ----------
    sales
        With our columns, as `read_sales` gives them or as a user made them.
    streets
        From `street_map`. Without them, each sale has its own point, in the metres of its UTM zone.
    traits, dwelling_type, max_distance, keep
        As in `value`.
    needs_point
        Without streets, whether to set aside the rows that have no point.

    Examples
    --------
    >>> import geoposs
    >>> from geoposs.sales import street_map
    >>> town = geoposs.simulate_town(size=200, sales=300)
    >>> sales = town.sales.assign(price=town.sales["price"].mask(town.sales.index == 0, 0))
    >>> prepared = prepare(sales, street_map(town.streets), traits=["built"])
    >>> len(prepared.rows), prepared.sales["status"][0], prepared.sales["status_column"][0]
    (299, 'price is zero or negative', 'price')
    """
    reading = Reading.of(sales.attrs.get("read", {}))
    reading = replace(
        reading,
        kept=sorted({*reading.kept, *checked_screens(keep)}),
        traits=[traits] if isinstance(traits, str) else [name for name in traits if name != KIND],
        dwelling_type=dwelling_type,
        max_distance=max_distance,
    )
    sales, notes = standardised(sales, streets and streets.named.streets.crs, reading.traits)
    fields = fields_of(sales, reading)
    fields.notes += notes
    return _prepared(sales, fields, screen(fields, reading), streets, needs_point)


def prepare_again(sales: gpd.GeoDataFrame, streets: StreetMap | None, reading: Reading) -> Prepared:
    """Prepare rows that have a ``status`` from the screens, such as a valuation's and new ones.

    What their files said of them stands, since those columns may be gone. All else is judged anew.
    """
    fields, status = fields_of(sales, reading), Statuses(len(sales))
    earlier = sales.reindex(columns=["status", "status_column"]).astype(object).fillna("")
    for (text, column), rows in earlier.groupby(list(earlier)).indices.items():
        if text in SCREENED:
            status.give(SCREENED[text], np.isin(np.arange(len(sales)), rows), column or None)
    status.kept = reading.kept
    apply_limits(status, fields, token_limit(fields, status.used, reading.token_limit))
    return _prepared(sales, fields, Screened(status, reading, []), streets, True)


def report_set_aside(status: Statuses, fewest: int) -> None:
    """Warn of the sales that were set aside, and refuse if fewer than `fewest` are left."""
    counts, used, rows = tally(status.counts())["set_aside"], status.used.sum(), len(status.codes)
    reasons = "; ".join(f"{count:,}: {reason}" for reason, count in counts.items())
    remedy = "".join(f" {REMEDIES[reason]}" for reason in counts if reason in REMEDIES)
    if not used:
        raise InputError(
            f"None of the {rows:,} sales can be used ({reasons or 'there are none'}). "
            f"Check the prices, the locations and the dwelling type, or give more sales.{remedy}"
        )
    if used < fewest:
        raise InputError(
            f"Only {used} sales can be used{f' ({reasons})' * bool(reasons)}, and a market cannot "
            f"be told from fewer than {fewest} sales. Give more years or a wider area."
        )
    if counts:
        warn(f"{rows - used:,} of {rows:,} sales were set aside ({reasons}).{remedy}")


def _prepared(
    sales: gpd.GeoDataFrame,
    fields: Fields,
    screened: Screened,
    streets: StreetMap | None,
    needs_point: bool,
) -> Prepared:
    status, reading, refusals = screened
    checked_traits(sales, reading.traits)
    is_wanted = of_type(sales, reading.dwelling_type)
    # Plots are valued beside the homes of any type, and by themselves only where there is no home.
    has_homes = (status.used & is_wanted & ~fields.is_plot).any()
    is_beside = fields.is_plot & has_homes
    is_wanted = is_wanted & ~is_beside
    if (is_rough := ~fields.positions.known & sales.geometry.notna().to_numpy()).any():
        sales = sales.assign(**{sales.geometry.name: sales.geometry.mask(is_rough).array})
    if streets is None:
        placed = place_points(sales)
    else:
        placed = place_sales(sales, streets, reading.max_distance, status.used & is_wanted)
    is_sale = status.used
    if streets is not None or needs_point:
        _set_aside_unplaced(status, placed)
    is_unplaced = is_sale & ~status.used & is_wanted

    account = account_of_given(sales, reading) if reading.columns else None
    if (status.used & fields.is_plot).any():
        reading = _with_lots(reading, sales[LOT][status.used & is_wanted & ~fields.is_plot])
    # The prices of plots are rightly unlike those of homes. BLAS's threads would only spin.
    with status.apart(fields.is_plot), threadpool_limits(1, "blas"):
        findings = review(without_added(sales), fields, placed, status, reading)
    findings.notes[:0] = [n for n in fields.notes if n not in (account or {}).get("notes", ())]
    findings.notes += doubts_in_words(placed, status.used & is_wanted)
    findings.objections += filter(None, [placed.shift])
    status.overrule(_OTHER_TYPE, ~is_wanted & ~is_beside, TYPE)
    is_enough = (status.used & is_beside).sum() >= FEWEST_SALES
    status.give(FOR_LAND if is_enough else _FEW_PLOTS, is_beside)
    if fields.is_plot.any() and not has_homes:
        findings = replace(findings, traits=[LOT], place_traits=[], assessments=[])
    sales = _with_status(findings.sales, status, placed)
    sales.attrs = {"read": account} if account else {}
    sales.attrs |= {"columns": findings.columns} if findings.columns else {}
    reading = replace(
        reading,
        rules=findings.rules,
        chosen=[name for name in findings.traits if name not in (*reading.traits, KIND)],
        kinds=[list(kind) for kind in findings.kinds],
        unweighted=[list(kind) for kind in findings.unweighted],
    )
    refusals = refusals + findings.refusals
    return Prepared(sales, status, reading, placed, is_unplaced, findings, refusals)


def _with_lots(reading: Reading, lots_of_homes: pd.Series) -> Reading:
    """A home's value must follow its lot, or more land would seem to make its building cheaper."""
    is_trait = lots_of_homes.count() >= FEWEST_SALES and lots_of_homes.nunique() > 1
    traits = list(dict.fromkeys([*reading.traits, *[LOT] * int(is_trait)]))
    return replace(reading, traits=traits, options={**reading.options, "plots": True})


def _set_aside_unplaced(status: Statuses, placed: Placed) -> None:
    found, limit = placed.found, placed.max_distance
    for reason in sorted(set(found.failure[found.way < 0])):
        status.give(Reason(reason), found.failure == reason)
    if limit is not None:
        is_near = (found.distance <= limit) | (found.set >= 0)
        status.give(Reason(f"more than {limit:g} m from a street"), ~is_near)


def _with_status(sales: gpd.GeoDataFrame, status: Statuses, placed: Placed) -> gpd.GeoDataFrame:
    found, used = placed.found, status.used
    added = {
        "status": status.texts(),
        "status_column": status.columns(),
        "placed_by": pd.Categorical.from_codes(np.where(used, found.way, -1), WAYS),
    }
    if placed.streets is None or placed.records is None:
        return sales.assign(**added)
    named, index = placed.streets.named, placed.streets.named.streets.index
    if not index.is_unique:
        raise InputError("The streets' index repeats labels. Call streets.reset_index() first.")
    labels = pd.Series(index.to_flat_index()).convert_dtypes().array
    names = named_streets(found, placed.records, named)
    return sales.assign(
        **{sales.geometry.name: shapes_for(sales, found, named.layout, used)},
        segment=labels.take(np.where(used, found.position, -1), allow_fill=True),
        distance=np.where(used, found.distance, np.nan),
        **added,
        **({NAMED: names} if names.notna().any() else {}),
    )
