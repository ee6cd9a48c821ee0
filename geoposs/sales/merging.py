"""A new download merged into prepared sales, so that each sale stands once, as it now is."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd

from geoposs.data_schemas.ranges import range_columns
from geoposs.data_schemas.sales import AREA, KIND, LOT, TYPE
from geoposs.errors import InputError
from geoposs.io.sales.areas import SIZES
from geoposs.io.sales.options import Source
from geoposs.io.tables.columns import find
from geoposs.sales.addresses.parts import NAMED
from geoposs.sales.frames import (
    ADDED,
    are_plots,
    fields_of,
    standardised,
    with_our_names,
    without_added,
)
from geoposs.sales.homes import fits_better
from geoposs.sales.linking import covered, described, identities, link
from geoposs.sales.patterns.traits import by_rule
from geoposs.sales.placing import StreetMap
from geoposs.sales.preparing import SCREENED
from geoposs.sales.reading import read_files
from geoposs.sales.record import Reading
from geoposs.sales.screening.filters import checked_conditions
from geoposs.sales.screening.rules import screen
from geoposs.sales.status import CANCELLED, DELETED, UNWANTED, checked_screens
from geoposs.streets.dates import dates_of

# New sales whose median price or area differs by this factor from that of the old ones around
# them are in another unit or market. With none around them, it takes more.
_OTHER_SCALE, _OTHER_SCALE_ELSEWHERE, _ENOUGH_TO_TELL = 3.0, {"price": 30.0, AREA: 6.0}, 20


class Download(NamedTuple):
    #: Screened as the first sales were, each with its ``status``.
    sales: gpd.GeoDataFrame
    #: The rows that the file or the filter calls no sale, and that a fresh reading would drop.
    withdrawn: list[gpd.GeoDataFrame]
    reading: Reading
    notes: list[str]


class Merged(NamedTuple):
    sales: gpd.GeoDataFrame
    #: How many sales were ``added``, ``corrected``, ``withdrawn`` or ``known`` already.
    counts: dict[str, int]


def read_download(
    source: Source | Sequence[Source], old: gpd.GeoDataFrame, like: Reading, **given: Any
) -> Download:
    """Read new sales with the options and filters of the `old` ones, and any that are `given`."""
    read = source.attrs.get("read", {}) if isinstance(source, pd.DataFrame) else {}
    if like.where is None and not (given.get("where") or read.get("where")):
        raise InputError(
            "The first sales were filtered by a condition that geoposs 0.3 did not store. Give it "
            "again with the where option."
        )
    accounts, where = [read], checked_conditions(given.get("where"))
    like = replace(
        like,
        where=list(dict.fromkeys([*(like.where or ()), *where])) or read.get("where", []),
        kept=sorted({*like.kept, *checked_screens(given.get("keep")), *read.get("kept", ())}),
    )
    if isinstance(source, pd.DataFrame) and _is_parsed(source, old, like, given):
        sales = _in_square_metres(source, old, like)
    else:
        sales, _ = read_files(source, _for(source, old, like), **given)
        accounts.append(read := sales.attrs["read"])
    _check_accounts(accounts, like)

    sales = with_our_names(sales, like.stored_columns)
    traits = [name for name in (*like.traits, *like.chosen) if name in sales]
    sales, notes = standardised(without_added(sales), old.crs, traits)
    fields = fields_of(sales, replace(like, columns=read.get("columns", {})))
    if "price" not in like.units:  # a condition may use the file's name for one of our columns
        fields.aliases = {name: role for role, name in like.columns.items() if role != AREA}
    unapplied = [each for each in like.where or () if each not in read.get("where", ())]
    status, _, refusals = screen(fields, like, unapplied)
    _refuse(refusals)
    ruled = {name: by_rule(sales[name], dict(like.rules.get(name, {}))).array for name in traits}
    sales = sales.assign(**ruled, status=status.texts(), status_column=status.columns())
    sales.attrs, is_unwanted = {}, status.has(UNWANTED)
    withdrawn = [
        sales[is_unwanted],
        *(r.as_layer() for a in accounts for r in getattr(a, "withdrawn", ())),
    ]
    notes = [*accounts[1]["notes"], *notes] if accounts[1:] else notes
    like = replace(like, source=read.get("source") or like.source)
    return Download(sales[~is_unwanted], withdrawn, like, notes)


def merge(
    old: gpd.GeoDataFrame, download: Download, streets: StreetMap, traits: Sequence[str]
) -> Merged:
    """A new row takes the place and label of the old one that it repeats or corrects.

    `traits` are the columns that the new sales must have.
    """
    new, was_used = download.sales, ~old["status"].isin(SCREENED).to_numpy()
    _check_columns(old, new, traits)
    traits = [name for name in traits if name != KIND]
    first = np.argsort(~was_used, kind="stable")
    ours = identities(old, streets, traits)
    theirs = pd.concat(
        [identities(each, streets, traits) for each in (new, *download.withdrawn) if len(each)]
        or [ours[:0]],
        ignore_index=True,
    )
    is_sale = np.zeros(len(theirs), bool)
    is_sale[: len(new)] = ~new["status"].isin(SCREENED).to_numpy()
    found = np.append(first, -1)[link(ours.iloc[first], theirs, is_sale)]
    found, gone = found[: len(new)], found[len(new) :]
    theirs, is_sale, gone = theirs[: len(new)], is_sale[: len(new)], gone[gone >= 0]
    is_linked, linked = found >= 0, found[found >= 0]
    for is_plot in (False, True):
        _check_scale(ours[are_plots(old) == is_plot], theirs[is_sale & (are_plots(new) == is_plot)])

    old = _with_own_points(old, ours)
    new = _completed(_conformed(new, old), old, found)
    is_same = _are_same(ours.iloc[linked], theirs[is_linked])
    is_same &= described(old.iloc[linked], traits) == described(new[is_linked], traits)
    was, now = was_used[linked], is_sale[is_linked]
    counts = {
        "added": (is_sale & ~is_linked).sum() + (now & ~was).sum(),
        "corrected": (was & now & ~is_same).sum(),
        "withdrawn": (was & ~now).sum() + was_used[gone].sum(),
        "known": (was & now & is_same).sum(),
    }
    source = np.arange(len(old))
    source[linked] = len(old) + np.flatnonzero(is_linked)
    is_kept, added = ~np.isin(np.arange(len(old)), gone), np.flatnonzero(~is_linked)
    sales = pd.concat([old, new], ignore_index=True).iloc[
        np.append(source[is_kept], len(old) + added)
    ]
    sales = sales.set_axis(_labels(old.index, new.index[added], is_kept))
    return Merged(sales, {name: int(count) for name, count in counts.items()})


def _is_parsed(
    frame: pd.DataFrame, old: pd.DataFrame, like: Reading, given: Mapping[str, Any]
) -> bool:
    """Whether a frame has our columns, made from those of the file that the old ones came from."""
    if any(option for name, option in given.items() if name not in ("where", "keep")):
        return False
    own = frame.attrs.get("read", {}).get("columns", {})
    roles = {role: name for role, name in like.columns.items() if name != role}
    is_raw = any(name in frame and own.get(role) != name for role, name in roles.items())
    has_points = getattr(frame, "active_geometry_name", None) in frame
    lacks_place = not has_points and any(find(frame, [name]) for name in like.location)
    lacks_words = any(role not in frame and names[0] in frame for role, names in like.words.items())
    return not (is_raw or lacks_place or lacks_words or _lacks_joined(frame, old, like))


def _lacks_joined(frame: pd.DataFrame, old: pd.DataFrame, like: Reading) -> bool:
    needed = [name for name in (AREA, TYPE, *like.stored_columns) if name in old]
    return "join" in like.options and any(name not in frame for name in needed)


def _for(source: Source | Sequence[Source], old: pd.DataFrame, like: Reading) -> Reading:
    """A frame may have been joined to the other tables already."""
    if not isinstance(source, pd.DataFrame):
        return like
    done = ["join", "on"] * (not _lacks_joined(source, old, like))
    done += ["locations", "location_key"] * (
        getattr(source, "active_geometry_name", None) in source
    )
    return replace(like, options={k: v for k, v in like.options.items() if k not in done})


def _in_square_metres(frame: pd.DataFrame, old: pd.DataFrame, like: Reading) -> pd.DataFrame:
    """A column called area is in m², unless it is as the first file had it."""
    factor, own = SIZES[like.units.get(AREA, "m²")], frame.attrs.get("read", {}).get("units", {})
    if like.columns.get(AREA) != AREA or AREA not in frame or own.get(AREA, "m²") != "m²":
        return frame
    areas = pd.to_numeric(frame[AREA], errors="coerce").to_numpy(float, na_value=np.nan)
    is_raw = fits_better(areas, factor, old[AREA].dropna().to_numpy(float))
    return frame.assign(**{AREA: areas * factor}) if is_raw else frame


def _check_accounts(accounts: list[Mapping[str, Any]], like: Reading) -> None:
    for read in filter(None, accounts):
        _refuse(read.get("refusals", []))
        if read["currency"] and like.currency and read["currency"] != like.currency:
            raise InputError(
                f"The new prices are in {read['currency']}, and the old ones in {like.currency}. "
                "Convert them."
            )
        has_lost = {CANCELLED.text, DELETED.text} & read.get("set_aside", {}).keys()
        if has_lost and not hasattr(read, "withdrawn"):
            raise InputError(
                "The new sales were read from a file that cancels some, and have been stored "
                "since, so it is not known which. Give the file itself."
            )


def _refuse(refusals: Sequence[str]) -> None:
    """Raise for any refusal but that of cancellations, which may be most of a download."""
    if refusals := [each for each in refusals if CANCELLED.text not in each]:
        raise InputError(" ".join(refusals))


def _check_columns(old: pd.DataFrame, new: pd.DataFrame, traits: Sequence[str]) -> None:
    needed = [LOT] if are_plots(new).all() else traits
    absent = [name for name in needed if name not in (*new, KIND)]
    absent += ["date"] * bool(dates_of(old).notna().any() and dates_of(new).isna().all())
    if absent and len(new):
        raise InputError(
            f"The new sales lack {', '.join(absent)}, which the valuation uses. Read them as the "
            "first sales were read, or add the column and leave it empty."
        )


def _check_scale(old: pd.DataFrame, new: pd.DataFrame) -> None:
    if old.empty or new.empty:
        return
    around = old[covered(old.reset_index(drop=True), new)]
    for name, elsewhere in _OTHER_SCALE_ELSEWHERE.items():
        has_neighbours = around[name].count() >= _ENOUGH_TO_TELL / 2
        recent = (around if has_neighbours else old).nlargest(max(len(new), 100), "day")
        before, now = (recent if len(recent) else old)[name].median(), new[name].median()
        limit = np.log(_OTHER_SCALE if has_neighbours else elsewhere)
        if new[name].count() >= _ENOUGH_TO_TELL and abs(np.log(now / before)) > limit:
            raise InputError(
                f"The median {name} is {now:,.0f} in the new sales, and was {before:,.0f}. Check "
                "their unit and their kind, or value the streets afresh."
            )


def _with_own_points(old: gpd.GeoDataFrame, known_by: pd.DataFrame) -> gpd.GeoDataFrame:
    """As the sales were before they were placed, but with their status."""
    own = old.geometry.mask(known_by["x"].isna().to_numpy()).array
    added = [name for name in ADDED if name not in ("status", "status_column")]
    old = old.drop(columns=added, errors="ignore").assign(**{old.geometry.name: own})
    old.attrs = {}
    return old.assign(date=dates_of(old).array) if "date" in old else old


def _conformed(new: gpd.GeoDataFrame, old: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    """With the old sales' geometry column, coordinate system and columns of time."""
    shapes, dates = new.geometry.to_crs(old.crs).array, dates_of(new)
    columns = pd.DataFrame(new).drop(columns=[new.geometry.name, NAMED], errors="ignore")
    if "date" in old or "date" in new:
        columns["date"] = dates.array
    if "year" in old:
        columns["year"] = dates.dt.year.astype("Int64").array
    return gpd.GeoDataFrame(
        columns.assign(**{old.geometry.name: shapes}), geometry=old.geometry.name
    )


def _completed(new: gpd.GeoDataFrame, old: gpd.GeoDataFrame, found: np.ndarray) -> gpd.GeoDataFrame:
    """A new row that leaves out a column, its point or its area keeps the old row's."""
    before = old.reset_index(drop=True).reindex(found).set_axis(new.index)
    is_worded = bool({"address", "street"} & set(new))
    absent = [name for name in old if name not in (*new, *[NAMED] * is_worded)]
    filled = {name: before[name].array for name in absent}
    shapes = new.geometry.array.copy()
    shapes[shapes.isna()] = before.geometry.array[shapes.isna()]
    if AREA in new and AREA in old:
        is_gap = new[AREA].isna().to_numpy()
        for name in (
            name for name in (AREA, *range_columns([AREA])) if name in new and name in old
        ):
            filled[name] = np.where(is_gap, before[name].astype(float), new[name].astype(float))
    return new.assign(**filled, **{new.geometry.name: shapes})


def _are_same(old: pd.DataFrame, new: pd.DataFrame) -> np.ndarray:
    """Row by row, whether two `identities` have one date, price and place."""
    moved = np.hypot(*(old[["x", "y"]].to_numpy() - new[["x", "y"]].to_numpy()).T)
    ours, theirs = (each[["day", "price", "address"]].fillna(0).to_numpy() for each in (old, new))
    day, price, address = (ours == theirs).T
    is_there = np.where(new["x"].notna(), moved < 1, old["x"].notna().to_numpy() | address)
    return day & price & is_there


def _labels(old: pd.Index, added: pd.Index, is_kept: np.ndarray) -> pd.Index:
    """Old labels stay. If the new ones clash with them, they are numbered on."""
    if old.nlevels != added.nlevels or added.isin(old).any():
        old = old if old.dtype.kind in "iu" else pd.RangeIndex(len(old))
        added = pd.RangeIndex(len(added), name=old.name) + old.max() + 1
    return old[is_kept].append(added)
