"""What becomes of each row: a sale, a part of one, or set aside for a reason."""

from dataclasses import replace

import numpy as np
import pandas as pd

from geoposs.io.sales import deals, screens
from geoposs.io.sales.deeds import Deeds, find_deeds, first_alike, has_days, same_home_and_day
from geoposs.io.sales.fields import Fields
from geoposs.io.sales.locations import SAME_PLACE_METRES
from geoposs.screening.markets import loans, other_market

SALE, MERGED = "sale", "merged"
TEXT_PRICE = "price is not a number"
NO_DATE = "no readable date"
NO_DWELLING = "no dwelling in the sale"
NOT_MARKET = "not an ordinary sale (exchange, auction, repossession or the like)"


class Fates:
    """The first reason that applies to a row is the one it keeps."""

    def __init__(self, rows: int, screens_off: set[str]) -> None:
        self._names = [SALE]
        self._codes = np.zeros(rows, dtype=np.int8)
        self.screens_off = screens_off
        #: For the reasons that can be turned off, the screen that gave them.
        self.screens: dict[str, str] = {}

    def __getitem__(self, fate: str) -> np.ndarray:
        return self._codes == (self._names.index(fate) if fate in self._names else -1)

    def mark(self, reason: str, rows: np.ndarray, screen: str | None = None) -> None:
        if screen not in self.screens_off:
            self.overrule(reason, rows & self[SALE])
            self.screens |= {reason: screen} if screen else {}

    def overrule(self, reason: str, rows: np.ndarray) -> None:
        if reason not in self._names:
            self._names.append(reason)
        self._codes[rows] = self._names.index(reason)

    def labels(self) -> pd.Categorical:
        return pd.Categorical.from_codes(self._codes, self._names)


def judge(fields: Fields) -> Fates:
    fates = Fates(len(fields.table), fields.options.screens_off)
    # A national register's columns are known, so their cells need no searching.
    kinds = [] if fields.register.credit else deals.kind_columns(fields.table)
    home = same_home_and_day(fields)
    same_sale = first_alike([home, fields.values["price"]])
    if not fields.register.credit:
        fates.mark("a cancelled contract", deals.cancelled(fields, kinds, same_sale), "cancelled")
    # A contract that was cancelled is not the first listing of the one that replaced it.
    same_sale = first_alike([same_sale, fates[SALE]])
    deeds = find_deeds(fields, kinds, same_sale)
    fates.mark("duplicate row", deeds.is_duplicate, "duplicates")
    if (records := fields.register.records) is not None:
        fates.mark("deleted from the register", (records["status"] == "D").to_numpy())
    if not fields.register.credit:
        _judge_market(fates, fields, deeds, kinds, home)
    _judge_terms(fates, fields, deeds)
    dwelling = _judge_contents(fates, fields, deeds)

    def with_annexes(rows: np.ndarray) -> np.ndarray:
        """These dwellings, and the rest of each deed that has no other."""
        return np.where(dwelling, rows, _in_deed(deeds, dwelling & fates[SALE] & ~rows) == 0)

    fates.mark("no location", with_annexes(~fields.is_placed))
    vague = with_annexes(_rough_points(fates, fields))
    fates.mark("placed only roughly, as at the centre of a town", vague, "vague-locations")
    fates.mark(MERGED, ~dwelling)
    if fields.options.where:
        # Last, since a condition must not hide the other dwellings that a price covers.
        unwanted = ~fields.options.wanted(fields.table, fields.values)
        unwanted = np.where(fates[MERGED], with_annexes(unwanted), unwanted)
        fates.overrule("left out by the where option", unwanted)
    return fates


def _rough_points(fates: Fates, fields: Fields) -> np.ndarray:
    """Drop the rough points of rows that can be placed by name, and return the other such rows."""
    rough, old = screens.vague_locations(fields) & fields.positions.known, fields.positions
    dropped = rough & fields.place.any_of("address", "street", "zone") & fates[SALE]
    if dropped.any() and "vague-locations" not in fates.screens_off:
        x, y = np.where(dropped, np.nan, [old.x, old.y])
        fields.positions = replace(old, x=x, y=y)
        fields.notes.append(
            f"{dropped.sum():,} sales were placed only roughly, as at the centre of a town, so "
            "they will be placed by their address or zone."
        )
    return rough & ~dropped


def _is_exact(fields: Fields) -> np.ndarray | bool:
    multiples = fields.ranges.get(fields.columns.get("price"))
    return multiples is None or np.isnan(multiples).all(axis=0)


def _in_deed(deeds: Deeds, rows: np.ndarray) -> np.ndarray:
    """For each row, how many of these its deed has."""
    return np.bincount(deeds.number, weights=rows)[deeds.number]


def _judge_market(
    fates: Fates, fields: Fields, deeds: Deeds, kinds: list[pd.Series], home: np.ndarray
) -> None:
    """Whether the row is a rent, a loan or a gift, by its price or else by its words."""
    wanted = fields.options.wanted(fields.table, fields.values)
    among = fates[SALE] & deeds.is_dwelling & wanted
    table = fields.table.drop(columns=[fields.columns["price"]])
    x, y = fields.positions.metres().T
    sales = fields.values.reindex(columns=["price", "area", "year"]).assign(x=x, y=y)
    if split := other_market(table, sales, among):
        fates.mark(split.reason, split.rows, "other-markets")
    # Someone who asks for the rents alone is to have them.
    worded = np.full(len(table), False)
    worded[wanted] = deals.other_deals([cells[wanted] for cells in kinds], wanted.sum())
    if not deals.are_rents(fields.table, fields.columns["price"], among & fates[SALE]):
        fates.mark(NOT_MARKET, worded, "not-market")
    is_told = among & fates[SALE] & has_days(fields) & (sales["area"] > 0).to_numpy()
    if split := loans(table, sales["price"].to_numpy(), np.where(is_told, home, -1)):
        fates.mark(split.reason, split.rows & wanted, "not-market")


def _judge_terms(fates: Fates, fields: Fields, deeds: Deeds) -> None:
    """Whether there was a sale, on a real day, for a real price."""
    price, limit = fields.values["price"].to_numpy(), screens.token_limit(fields, fates[SALE])
    if (not_homes := fields.register.marks.get("not-homes")) is not None:
        fates.mark(NO_DWELLING, not_homes, "not-homes")
    fates.mark(NOT_MARKET, _in_deed(deeds, screens.not_market(fields)) > 0, "not-market")
    fates.mark("a listing with an asking price, not a sale", screens.listings(fields), "listings")
    fates.mark("no price", fields.table[fields.columns["price"]].isna().to_numpy())
    if "multiplied" in fields.units.get("price", ""):
        fates.mark("a price per area, but no floor area", fields.values["area"].isna().to_numpy())
    fates.mark(TEXT_PRICE, np.isnan(price))
    fates.mark("price is zero or negative", price <= 0)
    fates.mark(f"token price (under {limit:,.10g})", price < limit, "token-prices")
    if "year" in fields.values:
        fates.mark(NO_DATE, fields.values["year"].isna().to_numpy())
        impossible = screens.impossible_dates(fields)
        fates.mark("date in the future, or a stand-in for none", impossible, "impossible-dates")
    shares = _in_deed(deeds, screens.part_shares(fields)) > 0
    fates.mark("only a share of the property was sold", shares, "part-shares")


def _judge_contents(fates: Fates, fields: Fields, deeds: Deeds) -> np.ndarray:
    """Whether the price bought one dwelling. Returns the rows that stand for their sale."""
    dwelling = deeds.is_dwelling & fates[SALE]
    homeless = _in_deed(deeds, dwelling) == 0
    off_plan = fields.register.marks.get("off-plan", np.full(len(dwelling), False))
    fates.mark("sold off plan, with no dwelling on record yet", homeless & off_plan, "off-plan")
    fates.mark(NO_DWELLING, homeless & ~off_plan, "not-homes")
    # Where those screens are off, such a deed's first row stands for it.
    others = np.flatnonzero(homeless & fates[SALE])
    dwelling[others[np.unique(deeds.number[others], return_index=True)[1]]] = True

    several = "several-parcels"
    fates.mark("one price for several dwellings", _in_deed(deeds, dwelling) > 1, several)
    mixed = _in_deed(deeds, deeds.is_business & ~homeless) > 0
    fates.mark("one price for a dwelling and business premises", mixed, several)
    apart = fields.positions.spread(deeds.number) > SAME_PLACE_METRES
    fates.mark(f"parts of the sale lie over {SAME_PLACE_METRES:.0f} m apart", apart, several)
    parcels = screens.marked_as_several(fields, _in_deed(deeds, ~deeds.is_duplicate).clip(1))
    parcels |= screens.priced_together(fields, dwelling & fates[SALE] & _is_exact(fields))
    fates.mark("one price for several parcels", _in_deed(deeds, parcels) > 0, several)
    return dwelling
