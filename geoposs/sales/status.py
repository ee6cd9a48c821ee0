"""Each row's one status, with its reason and the column that it rests on."""

import re
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from geoposs.data_schemas.sales import USED
from geoposs.errors import InputError

#: Pairs of a column and the rows that it marks.
Marks: TypeAlias = Iterable[tuple[Hashable | None, np.ndarray]]

#: What the keep option can turn off.
SCREENS = (
    *("duplicates", "listings", "token-prices", "impossible-dates", "not-market", "part-shares"),
    *("not-homes", "off-plan", "several-parcels", "vague-locations", "cancelled"),
    "other-markets",
)


class Reason(NamedTuple):
    text: str
    screen: str | None = None
    column: str | None = None


MERGED = Reason("an annex or land, part of another row's sale")
UNWANTED = Reason("left out by the where option")
DUPLICATE = Reason("duplicate row", "duplicates")
REPEATED = Reason("sale already in an earlier file", "duplicates")
DELETED = Reason("deleted from the register")
CHANGED = Reason("changed by a later record")
CANCELLED = Reason("a cancelled contract", "cancelled")
NOT_MARKET = Reason(
    "not an ordinary sale (exchange, auction, repossession or the like)", "not-market"
)
LISTING = Reason("a listing with an asking price, not a sale", "listings")
PART_SHARE = Reason("only a share of the property was sold", "part-shares")
NO_DWELLING = Reason("no dwelling in the sale", "not-homes")
OFF_PLAN = Reason("sold off plan, with no dwelling on record yet", "off-plan")
SEVERAL_DWELLINGS = Reason("one price for several dwellings", "several-parcels")
WITH_BUSINESS = Reason("one price for a dwelling and business premises", "several-parcels")
SCATTERED = Reason("parts of the sale lie over 500 m apart", "several-parcels")
WHOLE_BLOCK = Reason("one price for a block of flats", "several-parcels")
SEVERAL_PARCELS = Reason("one price for several parcels", "several-parcels")
ROUGH = Reason("placed only roughly, as at the centre of a town", "vague-locations")
#: A building plot counts towards the value of land, and not of homes. It is not set aside.
FOR_LAND = Reason("used for land")

#: The reasons by which a file says that a row is no sale of one home. They may rest on columns
#: that are not stored, so an update keeps them, and applies them to the old record of that sale.
FILES_WORD = (
    *(DELETED, CANCELLED, NOT_MARKET, LISTING, PART_SHARE, NO_DWELLING, OFF_PLAN),
    *(SEVERAL_DWELLINGS, WITH_BUSINESS, SCATTERED, WHOLE_BLOCK, SEVERAL_PARCELS),
)


class Statuses:
    """The first reason that is given to a row is the one it keeps. Screens `kept` give none."""

    def __init__(self, rows: int, kept: Collection[str] = ()) -> None:
        self.kept = kept
        self.reasons = [Reason(USED)]
        self.codes = np.zeros(rows, np.int16)

    @property
    def used(self) -> np.ndarray:
        return self.codes == 0

    def has(self, *reasons: Reason) -> np.ndarray:
        texts = [reason.text for reason in reasons]
        return np.array([each.text in texts for each in self.reasons])[self.codes]

    def give(self, reason: Reason, rows: np.ndarray, column: Hashable | None = None) -> None:
        if reason.screen not in self.kept:
            self.overrule(reason, rows & self.used, column)

    def give_each(self, reason: Reason, marks: Marks) -> None:
        for column, rows in () if reason.screen in self.kept else marks:
            self.give(reason, rows, column)

    def overrule(self, reason: Reason, rows: np.ndarray, column: Hashable | None = None) -> None:
        if rows.any():
            reason = reason if column is None else reason._replace(column=str(column))
            self.reasons += [reason] * (reason not in self.reasons)
            self.codes[rows] = self.reasons.index(reason)

    def followed_by(self, later: "Statuses", start: int) -> "Statuses":
        """A copy, in which the used rows have the statuses that are `later` from row `start` on."""
        both, codes = Statuses(0), later.codes[start : start + self.used.sum()]
        both.reasons, both.codes = self.reasons + later.reasons, self.codes.copy()
        both.codes[self.used] = np.where(codes > 0, codes + len(self.reasons), 0)
        return both

    @contextmanager
    def apart(self, rows: np.ndarray) -> Iterator[None]:
        """For a while, these rows do not count as used, and so can be given no reason."""
        rows = rows & self.used
        self.codes[rows] = -1
        yield
        self.codes[rows] = 0

    def counts(self) -> dict[Reason, int]:
        """Of the rows that were set aside, with the commonest reason first."""
        counts = np.bincount(self.codes[~self.has(FOR_LAND)], minlength=len(self.reasons))
        order = np.argsort(-counts, kind="stable")
        return {self.reasons[at]: int(counts[at]) for at in order if at and counts[at]}

    def texts(self) -> pd.Categorical:
        return self._by_row([reason.text for reason in self.reasons])

    def columns(self) -> pd.Categorical:
        return self._by_row([reason.column for reason in self.reasons])

    def _by_row(self, labels: Sequence[str | None]) -> pd.Categorical:
        codes, distinct = pd.factorize(np.array(labels, object))
        return pd.Categorical.from_codes(codes[self.codes], pd.Index(list(distinct)))


def checked_screens(keep: str | Sequence[str] | None) -> list[str]:
    text = keep if isinstance(keep, str) else ",".join(keep or ())
    names = set(re.findall(r"[^,\s]+", text.replace("_", "-").lower()))
    if unknown := sorted(names - {"all", *SCREENS}):
        raise InputError(
            f"There is no screen {unknown[0]!r} to turn off. The keep option takes "
            f"{', '.join(SCREENS)}, or all."
        )
    return sorted(SCREENS if "all" in names else names)


def set_aside_counts(status: pd.Series) -> dict[str, int]:
    counts = status.value_counts().drop([USED, FOR_LAND.text], errors="ignore")
    return {str(reason): int(n) for reason, n in counts.items() if n}
