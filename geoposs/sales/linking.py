"""Record linkage between two lists of sales, in time that grows with their rows alone.

Rows are paired one to one, in passes from the surest key to the loosest. A loose key is believed
only where it links many more rows than it would by chance, which is measured on the old list.
"""

from collections.abc import Sequence

import geopandas as gpd
import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from geoposs.data_schemas.sales import AREA
from geoposs.errors import InputError
from geoposs.io.tables.alike import first_alike, group_sizes
from geoposs.io.tables.cells import fold, to_text
from geoposs.sales.addresses.records import read_records
from geoposs.sales.addresses.words import words_of
from geoposs.sales.placing import StreetMap
from geoposs.streets.dates import dates_of

ID, DAY, PRICE, TRAITS = "id", "day", "price", "traits"
# How far a register may move a sale from one edition to the next, and how far its own building is.
_MOVED_METRES, _SAME_METRES, _ANYWHERE = 150.0, 5.0, np.inf
# A download covers the old sales that lie in the same square of this size as one of its own.
_COVERED_METRES = 300.0
# Ids are believed if this share of the rows that have one id agree on two facts.
_TRUSTED = 0.75
_CORRECTED_DAYS = 366
_FEW_RIVALS = 2
#: What else two rows must share, and how near they must be, if they may differ in the rest.
_LOOSE_KEYS = (
    ((DAY, PRICE, AREA), _MOVED_METRES),
    ((DAY, PRICE), _MOVED_METRES),
    ((DAY, PRICE, AREA), _ANYWHERE),
    ((DAY, AREA), _SAME_METRES),
    ((PRICE, AREA), _SAME_METRES),
    ((DAY, PRICE), _ANYWHERE),
)


def identities(
    sales: gpd.GeoDataFrame, streets: StreetMap, traits: Sequence[str] = ()
) -> pd.DataFrame:
    """What each sale is known by. ``x`` and ``y`` are its own, and ``address`` is a hash or NaN."""
    records = read_records(sales, *streets, "homes")
    parts, street = records.parts, records.street
    written = np.array(
        [" ".join(words_of(text)) for text in parts["street"].cat.categories], object
    )
    name = np.array([*streets.named.index.names, ""], object)[street] if (street >= 0).any() else ""
    name = np.where(street >= 0, name, written[parts["street"].cat.codes])
    for kind in ("zone", "postcode"):
        name = np.where(name == "", parts[kind].to_numpy(object), name)
    street_key = np.where(name == "", np.nan, pd.util.hash_array(name) >> 12)
    number = pd.util.hash_pandas_object(parts["number"], index=False).to_numpy() >> 12
    numbers = sales.reindex(columns=[PRICE, AREA]).to_numpy(float, na_value=np.nan)
    return pd.DataFrame(
        {
            ID: to_text(sales["sale_id"]).str.upper().array if "sale_id" in sales else None,
            DAY: (dates_of(sales) - pd.Timestamp(2000, 1, 1)).dt.days.astype(float),
            PRICE: numbers[:, 0].round(2),
            AREA: numbers[:, 1].round(1),
            TRAITS: described(sales, traits),
            "x": records.xy[:, 0],
            "y": records.xy[:, 1],
            "street": street_key,
            "address": street_key + number,
        }
    )


def described(sales: pd.DataFrame, traits: Sequence[str]) -> np.ndarray:
    """A hash of each row's traits, whatever their letter case or their type of number."""
    table = pd.DataFrame(sales).reindex(columns=list(traits)).reset_index(drop=True)
    cells = {
        name: each.astype(float).round(3) if each.dtype.kind in "iuf" else fold(to_text(each))
        for name, each in table.assign(_any=0).items()
    }
    return pd.util.hash_pandas_object(pd.DataFrame(cells), index=False).to_numpy()


def link(old: pd.DataFrame, new: pd.DataFrame, is_sale: np.ndarray | None = None) -> np.ndarray:
    """For each new row of `identities`, the old row that is the same sale, or -1.

    New rows that are no sale, such as cancelled ones, get what the others leave, by sure keys only.
    Of old rows that are alike, the first is linked first.

    >>> old = pd.DataFrame({"id": None, "day": [1, 2], "price": [7e4, 9e4], "area": 50.0})
    >>> old = old.assign(x=[0, 900], y=0, street=np.nan, address=np.nan, traits=0)
    >>> link(old, old[::-1].assign(x=[930, 2000], day=[2, 30])).tolist()
    [1, -1]
    """
    links = _Links(old.reset_index(drop=True), new.reset_index(drop=True))
    is_sale = np.full(len(new), True) if is_sale is None else is_sale
    links.by_id(is_sale)
    links.exactly(is_sale)
    for keys, metres in _LOOSE_KEYS:
        if PRICE in keys or old[DAY].count():  # with no dates, another price is another sale
            links.loosely(is_sale, keys, metres)
    links.by_id(~is_sale)
    links.exactly(~is_sale)
    links.take(*links.pairs(~is_sale, [DAY, PRICE], _MOVED_METRES, ids_decide=links.trusts_ids))
    return links.found


def unchanged(old: pd.DataFrame, new: pd.DataFrame) -> np.ndarray:
    """Mark the new rows of `identities` that an old one has, with its date, price and place."""
    return np.isin(new.index, _paired(old, new, [DAY, PRICE], _MOVED_METRES)[1])


def covered(old: pd.DataFrame, new: pd.DataFrame) -> np.ndarray:
    """Mark the old sales that lie where the new ones do."""
    squares = [(each[["x", "y"]].to_numpy() // _COVERED_METRES) @ [1, 1j] for each in (old, new)]
    is_near = pd.Series(squares[0]).isin(squares[1][np.isfinite(squares[1])])
    return (is_near | old["street"].isin(new["street"].dropna())).to_numpy()


class _Links:
    def __init__(self, old: pd.DataFrame, new: pd.DataFrame) -> None:
        self.old, self.new = old, new
        self.found, self.is_free = np.full(len(new), -1), np.full(len(old), True)
        ours, theirs = (each.dropna(subset=ID).drop_duplicates(ID) for each in (old, new))
        at = pd.Index(ours[ID].astype(object)).get_indexer(theirs[ID].astype(object))
        ours, theirs = ours.iloc[at[at >= 0]], theirs[at >= 0]
        facts = [DAY, PRICE, AREA]
        agree = (ours[facts].to_numpy() == theirs[facts].to_numpy()).sum(axis=1)
        # Some files only number their rows, and some registers number their deeds anew each time.
        self.trusts_ids = bool(len(ours)) and np.mean(agree + _near(ours, theirs) >= 2) >= _TRUSTED
        self.has_new_ids = not len(ours) and old[ID].count() > 0 and new[ID].count() > 0
        self.is_renumbered = False

    def take(self, old: np.ndarray, new: np.ndarray) -> None:
        self.found[new], self.is_free[old] = old, False

    def by_id(self, among: np.ndarray) -> None:
        among = among & self.new[ID].notna().to_numpy()
        if not self.trusts_ids:
            return
        for keys in ([ID, DAY, PRICE, AREA], [ID, DAY, PRICE], [ID, DAY]):
            self.take(*self.pairs(among, keys, _ANYWHERE))
        # An id that recurs is a property's, and a later day is then a resale and no correction.
        if not any(each[ID].dropna().duplicated().any() for each in (self.old, self.new[among])):
            old, new = self.pairs(among, [ID], _ANYWHERE)
            ours, theirs = (each[[DAY, PRICE]].to_numpy() for each in (self.old, self.new))
            days, prices = np.abs(ours[old] - theirs[new]).T
            is_same = (days <= _CORRECTED_DAYS / 4) | ((prices == 0) & (days <= _CORRECTED_DAYS))
            self.take(old[is_same], new[is_same])

    def exactly(self, among: np.ndarray) -> None:
        old, new = self.pairs(among, [DAY, PRICE, AREA], _SAME_METRES)
        # If all ids are new, equal rows are taken for the same sales only if half or more match.
        if self.has_new_ids and 2 * len(new) < self._candidates(among, strictly=True).sum():
            return
        ours, theirs = self.old[ID].iloc[old], self.new[ID].iloc[new]
        differ = (ours.to_numpy() != theirs.to_numpy()) & ours.notna().to_numpy() & theirs.notna()
        self.is_renumbered |= bool(differ.sum() > 0.2 * ((self.found >= 0).sum() + len(new)))
        for keys in ([DAY, PRICE, AREA, TRAITS], [DAY, PRICE, AREA]):  # twins differ by their floor
            self.take(*self.pairs(among, keys, _SAME_METRES))

    def loosely(self, among: np.ndarray, keys: Sequence[str], metres: float) -> None:
        is_corrected = not {DAY, PRICE} <= set(keys)
        ids_decide = not self.is_renumbered and (
            self.trusts_ids or (self.has_new_ids and is_corrected)
        )
        old, new = self.pairs(among, keys, metres, ids_decide=ids_decide)
        if not len(new):
            return
        candidates = (self._candidates(among) if DAY in keys else among & (self.found < 0)).sum()
        days = self.new[DAY][among]
        in_reach = ~((self.old[DAY] < days.min()) | (self.old[DAY] > days.max())).to_numpy()
        in_reach &= covered(self.old, self.new) if metres < _ANYWHERE else True
        unlisted = self.is_free[in_reach].mean() if in_reach.any() else 1.0
        # If the download repeats most old sales of that place and time, its matches need no test.
        if metres < _ANYWHERE and unlisted < 0.5:
            is_listed = in_reach[old] | (DAY in keys)
            self.take(old[is_listed], new[is_listed])
            return
        by_chance = _alike_by_chance(self.old, keys, metres) * candidates * unlisted
        is_believed = by_chance <= (0.5 if len(new) >= 0.9 * candidates else 0.1) * len(new)
        if is_believed and (metres < _ANYWHERE or self._rivals(old, keys) <= _FEW_RIVALS):
            self.take(old, new)
        elif is_believed or len(new) > 2 * by_chance + 3 * np.sqrt(by_chance) + 3:
            shared = " and ".join({DAY: "date"}.get(key, key) for key in keys)
            raise InputError(
                f"{len(new):,} of the new sales have the {shared} of an old one but differ in the "
                f"rest, where about {by_chance:,.0f} would by chance. It cannot be told which are "
                "the same sales. Give a sale_id that both downloads share, or download the whole "
                "period again and value it afresh."
            )

    def pairs(
        self, among: np.ndarray, keys: Sequence[str], metres: float, ids_decide: bool = False
    ) -> tuple[np.ndarray, np.ndarray]:
        """Rows that are not yet linked, and agree on `keys` and on their address or point."""
        old, new = self.old[self.is_free], self.new[among & (self.found < 0)]
        if ids_decide:  # two rows that both have an id are then two sales
            one = _paired(old, new[new[ID].isna()], keys, metres)
            other = _paired(
                old[old[ID].isna()].drop(one[0], errors="ignore"),
                new.dropna(subset=ID),
                keys,
                metres,
            )
            return np.append(one[0], other[0]), np.append(one[1], other[1])
        return _paired(old, new, keys, metres)

    def _rivals(self, old: np.ndarray, keys: Sequence[str]) -> int:
        """How many other old rows could as well have been linked in place of these."""
        group = first_alike(self.old[key] for key in keys)
        return int((np.isin(group, group[old]) & self.is_free).sum()) - len(old)

    def _candidates(self, among: np.ndarray, strictly: bool = False) -> np.ndarray:
        """The new rows that are not yet linked, and are dated among the old ones."""
        first, last = self.old[DAY].min(), self.old[DAY].max() - strictly
        return (
            among
            & (self.found < 0)
            & ~((self.new[DAY] < first) | (self.new[DAY] > last)).to_numpy()
        )


def _paired(
    old: pd.DataFrame, new: pd.DataFrame, keys: Sequence[str], metres: float
) -> tuple[np.ndarray, np.ndarray]:
    found = [np.empty((0, 2), int)]
    if len(old) and len(new):
        both = pd.concat([old, new], ignore_index=True).assign(row=np.append(old.index, new.index))
        both = both.assign(
            group=first_alike(both[key] for key in keys), is_new=both.index >= len(old)
        )
        both = both[both.groupby("group")["is_new"].transform("nunique") == 2]
        if metres == _ANYWHERE:
            found.append(_in_turn(both, ["group"]))
        else:
            found += _by_point(both.dropna(subset="x"), metres)
            taken = np.vstack(found)
            is_taken = np.where(both["is_new"], *(both["row"].isin(taken[:, at]) for at in (1, 0)))
            found.append(_in_turn(both[~is_taken].dropna(subset="address"), ["group", "address"]))
    rows = np.vstack(found)
    return rows[:, 0], rows[:, 1]


def _in_turn(both: pd.DataFrame, keys: list[str]) -> np.ndarray:
    """The first old row of each key with its first new row, the second with the second."""
    both = both[[*keys, "row", "is_new"]].assign(turn=both.groupby([*keys, "is_new"]).cumcount())
    pairs = both[~both["is_new"]].merge(both[both["is_new"]], on=[*keys, "turn"])
    return pairs[["row_x", "row_y"]].to_numpy(int)


def _by_point(both: pd.DataFrame, metres: float) -> list[np.ndarray]:
    """Pair old and new rows, nearest first. Rows at one point are paired in their order."""
    found = []
    while both["is_new"].nunique() == 2:
        turn = both.groupby(["group", "x", "y", "is_new"]).cumcount()
        points = np.column_stack(
            [both[["x", "y"]], np.column_stack([both["group"], turn]) * 2 * metres]
        )
        old, new = np.flatnonzero(~both["is_new"]), np.flatnonzero(both["is_new"])
        distance, nearest = KDTree(points[old]).query(points[new], distance_upper_bound=metres)
        order = np.argsort(distance, kind="stable")[: np.isfinite(distance).sum()]
        if not len(order):
            break
        order = order[np.unique(nearest[order], return_index=True)[1]]
        pairs = np.column_stack([old[nearest[order]], new[order]])
        found.append(both["row"].to_numpy()[pairs])
        alone = new[np.isinf(distance) & (turn.to_numpy()[new] == 0)]
        is_left = np.full(len(both), True)
        is_left[pairs.ravel()] = is_left[alone] = False
        both = both[is_left]
    return found


def _near(old: pd.DataFrame, new: pd.DataFrame) -> np.ndarray:
    metres = np.hypot(*(old[["x", "y"]].to_numpy() - new[["x", "y"]].to_numpy()).T)
    return (metres <= _MOVED_METRES) | (old["address"].to_numpy() == new["address"].to_numpy())


def _alike_by_chance(sales: pd.DataFrame, keys: Sequence[str], metres: float) -> float:
    """The share of distinct sales that have another with these keys so near. It is never 0."""
    group = first_alike(sales[key] for key in keys)
    has_twin = group_sizes(group) > 1
    if metres < _ANYWHERE:
        rows = np.flatnonzero(has_twin & sales["x"].notna().to_numpy())
        has_twin &= sales["address"].notna().to_numpy()
        has_twin &= group_sizes(first_alike([group, sales["address"]])) > 1
        points = np.column_stack([sales[["x", "y"]].to_numpy()[rows], group[rows] * 2 * metres])
        has_twin[rows] |= KDTree(points).query(points, [2])[0].ravel() <= metres
    return float((has_twin.sum() + 0.5) / (len(sales) + 1))
