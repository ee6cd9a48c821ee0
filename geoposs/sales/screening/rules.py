"""The screens, in the order in which a row meets them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from geoposs.io.sales.fields import Fields
from geoposs.io.sales.locations import SAME_PLACE_METRES
from geoposs.io.tables.cells import to_text
from geoposs.sales import status as why
from geoposs.sales.record import Reading
from geoposs.sales.screening import blocks, flags, terms
from geoposs.sales.screening.caveats import caveats
from geoposs.sales.screening.deeds import Deeds, find_deeds
from geoposs.sales.screening.filters import failing
from geoposs.sales.screening.limits import apply_limits, token_limit
from geoposs.sales.screening.plots import find_plots, gather_lots
from geoposs.sales.status import Reason, Statuses

NO_LOCATION = Reason("no location")
_FEWEST_TO_STOP, _VALUES_NAMED = 5, 8


class Screened(NamedTuple):
    status: Statuses
    #: With what the screens found.
    reading: Reading
    #: Why the remaining rows cannot be used until the user gives `where` or `keep`.
    refusals: list[str]


def screen(fields: Fields, reading: Reading, where: Sequence[str] = ()) -> Screened:
    """Give each row its status. Rows that a geocoder calls rough lose their point in `fields`."""
    status = Statuses(len(fields.table), reading.kept)
    unmet = list(failing(fields, where))
    wanted = ~np.any([~status.used, *(rows for _, rows in unmet)], axis=0)
    # A national register's columns are known, so their cells need no searching.
    kinds = [] if fields.register.name else terms.kind_columns(fields.table)

    if not fields.register.name:
        status.give_each(why.CANCELLED, terms.cancelled(fields, kinds))
    deeds = find_deeds(fields, kinds, status.used)
    status.give(why.DUPLICATE, deeds.is_duplicate)
    if fields.options.plots:
        fields.is_plot = find_plots(fields, deeds)
    deeds = deeds.with_plots(fields.is_plot)
    rents = terms.are_rents(
        fields.columns["price"], kinds, status.used & deeds.is_dwelling & wanted
    )
    if not rents:
        status.give_each(why.NOT_MARKET, terms.other_deals(kinds, wanted))
    token = token_limit(fields, status.used & wanted, reading.token_limit)
    _screen_terms(status, fields, deeds, token)
    dwelling = _screen_contents(status, fields, deeds)
    if fields.options.plots:
        gather_lots(fields, deeds, fields.is_plot)
        unmet = list(failing(fields, where))

    def with_annexes(rows: np.ndarray) -> np.ndarray:
        """These dwellings, and the rest of each deed that has no other."""
        return np.where(dwelling, rows, deeds.total(dwelling & status.used & ~rows) == 0)

    if fields.options.needs_place:
        status.give(NO_LOCATION, with_annexes(~fields.is_placed))
    for column, rough in () if why.ROUGH.screen in reading.kept else flags.rough_points(fields):
        status.give(why.ROUGH, with_annexes(_drop_points(fields, rough, status.used)), column)
    status.give(why.MERGED, ~dwelling)
    # Last, since a condition must not hide the other dwellings that a price covers.
    for column, rows in unmet:
        rows = np.where(status.has(why.MERGED), with_annexes(rows), rows)
        status.overrule(why.UNWANTED, rows & ~status.has(why.UNWANTED), column)
    reading = replace(reading, rents=bool(rents or reading.rents), token_limit=token)
    fields.notes += caveats(fields, kinds, status.used)
    refusals = [] if fields.register.name else _taking_most(status, fields, deeds, token)
    return Screened(status, reading, refusals)


def _taking_most(status: Statuses, fields: Fields, deeds: Deeds, token: float) -> list[str]:
    """A refusal if one screen takes most priced deeds, since it may have misread a column."""
    rows = np.flatnonzero(~status.has(why.DUPLICATE, why.UNWANTED) & (fields.values["price"] > 0))
    if 2 * status.used[rows].sum() >= len(rows):
        return []
    rows = rows[np.unique(deeds.number[rows], return_index=True)[1]]
    counts = np.bincount(status.codes[rows], minlength=len(status.reasons))
    screens = np.array([each.screen or "" for each in status.reasons])
    by_screen = np.array([counts[screens == each].sum() * bool(each) for each in screens])
    if len(rows) < _FEWEST_TO_STOP or 2 * by_screen.max() <= len(rows):
        return []
    code = np.lexsort((counts, by_screen))[-1]
    text, screen, column = status.reasons[code]
    remedy = "leave them out with the where option"
    if screen == "token-prices":
        remedy += f' "price>={token:.10g}"'
    elif column in fields.table:
        cells = to_text(fields.table[column]).fillna("")
        if len(taken := cells[status.codes == code].unique()) <= _VALUES_NAMED:
            remedy += f' "{column}!={"|".join(taken)}"'
    return [
        f"Most of the sales ({by_screen.max():,} of {len(rows):,}) would be set aside"
        f"{f' because of {column!r}' * bool(column)}: {text}. If that is right, {remedy}. "
        f"If they are sales of single homes, set the keep option to {screen}."
    ]


def _screen_terms(status: Statuses, fields: Fields, deeds: Deeds, token: float) -> None:
    """Whether there was a sale on the open market, of the whole, for a real price."""
    if (records := fields.register.records) is not None:
        status.give(why.DELETED, (records["status"] == "D").to_numpy())
    for column, rows in flags.in_register(fields, "not-homes"):
        status.give(why.NO_DWELLING, rows & ~fields.is_plot, column)
    status.give_each(why.NOT_MARKET, deeds.whole(flags.not_market(fields)))
    status.give_each(why.LISTING, flags.listings(fields))
    apply_limits(status, fields, token)
    status.give_each(why.PART_SHARE, deeds.whole(flags.part_shares(fields)))


def _screen_contents(status: Statuses, fields: Fields, deeds: Deeds) -> np.ndarray:
    """Whether the price bought one dwelling. Returns the rows that stand for their sale."""
    dwelling = deeds.is_dwelling & status.used
    has_none = deeds.total(dwelling) == 0
    off_plan = np.full(len(dwelling), False)
    for column, off_plan in flags.in_register(fields, "off-plan"):
        status.give(why.OFF_PLAN, has_none & off_plan, column)
    for column, rows in (*deeds.others, (None, True)):
        status.give(why.NO_DWELLING, rows & has_none & ~off_plan, column)
    # Where those screens are off, such a deed's first row stands for it.
    others = np.flatnonzero(has_none & status.used)
    dwelling[others[np.unique(deeds.number[others], return_index=True)[1]]] = True

    deed = fields.columns.get("sale_id")
    status.give(why.SEVERAL_DWELLINGS, deeds.total(dwelling) > 1, deed)
    status.give(why.WITH_BUSINESS, deeds.total(deeds.is_business & ~has_none) > 0, deed)
    status.give(why.SCATTERED, fields.positions.spread(deeds.number) > SAME_PLACE_METRES, deed)
    listed = deeds.total(~deeds.is_duplicate).clip(1)
    status.give_each(why.SEVERAL_PARCELS, deeds.whole(flags.several_parcels(fields, listed)))
    homes = dwelling & status.used & ~fields.is_plot
    if not fields.register.name:
        status.give_each(why.WHOLE_BLOCK, deeds.whole(blocks.counted_as_blocks(fields, homes)))
    status.give(why.WHOLE_BLOCK, blocks.at_one_price(fields, homes), fields.columns["price"])
    return dwelling


def _drop_points(fields: Fields, rough: np.ndarray, standing: np.ndarray) -> np.ndarray:
    """Drop the `rough` points of rows that can be placed by name, and return the others."""
    old = fields.positions
    dropped = rough & old.known & standing & fields.place.any_of("address", "street", "zone")
    if dropped.any():
        x, y = np.where(dropped, np.nan, [old.x, old.y])
        fields.positions = replace(old, x=x, y=y)
        fields.notes.append(
            f"{dropped.sum():,} sales were placed only roughly, as at the centre of a town, so "
            "they will be placed by their address or zone."
        )
    return rough & old.known & ~dropped
