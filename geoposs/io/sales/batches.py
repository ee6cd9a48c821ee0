"""What one file gives, and how the sales of several files are joined."""

from collections.abc import Collection, Hashable, Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from geoposs.data_schemas.ranges import range_columns
from geoposs.data_schemas.sales import PLACED_SALES
from geoposs.errors import InputError
from geoposs.io.layers.sources import about, read_source
from geoposs.io.sales import vocabulary as words
from geoposs.io.sales.addresses import find_words
from geoposs.io.sales.areas import add_area
from geoposs.io.sales.bands import ROLES, with_columns_for_bounds
from geoposs.io.sales.days import add_date
from geoposs.io.sales.deals import are_rents
from geoposs.io.sales.deeds import first_alike
from geoposs.io.sales.fates import NO_DATE, SALE, TEXT_PRICE, Fates, judge
from geoposs.io.sales.fields import Fields, add_id, add_price, add_type
from geoposs.io.sales.joining import join_in_words, joined
from geoposs.io.sales.locations import locate
from geoposs.io.sales.options import Options, Source
from geoposs.io.sales.registers import postcode_credit, price_paid_header, recognise
from geoposs.io.tables.cells import TEXT, row_name, to_labels, to_text
from geoposs.io.tables.columns import find_all
from geoposs.io.tables.numbers import typed
from geoposs.io.tables.ranges import with_ranges

_OURS = [column.name for column in PLACED_SALES.columns]
_IDENTITY = ["price", "year", "date", "dwelling_type", "area"]


@dataclass
class Batch:
    #: The file's name, or "" for a frame.
    name: str
    sales: gpd.GeoDataFrame
    fates: Fates
    #: How the file was understood, as ``attrs["read"]`` gives it.
    facts: dict[str, Any]
    records: pd.DataFrame | None
    #: The rows as they came, where they will be needed again.
    table: pd.DataFrame | None

    def set_aside(self, reason: str, rows: np.ndarray) -> None:
        self.sales = self.sales[~rows[self.fates[SALE]]]
        self.fates.mark(reason, rows)


def open_fields(
    source: Source, options: Options, name: str, like: Mapping[str, Any] | None = None
) -> Fields:
    """Read and place the rows of a file or frame, with their area and dwelling type."""
    if isinstance(source, pd.DataFrame):
        table = source.loc[:, ~source.columns.duplicated()]
    else:
        encoding = options.encoding
        table = read_source(source, name=name, encoding=encoding, headerless=price_paid_header)
    with about(subject(name, source)):
        if not len(table):
            raise InputError("There are no rows. Check the filter or period of the export.")
        register, counts = recognise(table), None
        if options.join is not None:
            table, counts = joined(table, options)
        options = options.like(like or {}, table)
        table = with_columns_for_bounds(table, options)
        place = find_words(table, options)
        positions = locate(table, options, place.name_a_place)
        fields = Fields(table, positions, register, options, name == "sales", place, counts)
        if counts and name == "homes" and (counts["unmatched"] or counts["several"]):
            fields.notes.append(f"Joined: {join_in_words(counts)}.")
        add_type(fields)
        add_area(fields)
    return fields


def subject(name: str, source: Source) -> str:
    return f"the {name}" if isinstance(source, pd.DataFrame) else f"the {name} in {source}"


def read_batch(source: Source, options: Options, *, keep_table: bool) -> Batch:
    fields = open_fields(source, options, "sales")
    with about(subject("sales", source)):
        if "area" in fields.values:
            fields.values["area"] = fields.values["area"].where(fields.values["area"] > 0)
        for add in (add_price, add_date, add_id):
            add(fields)
        fates = judge(fields)
    rows = np.flatnonzero(fates[SALE])
    ours = fields.values.filter(_OURS).assign(**fields.bounds()).iloc[rows]
    ours = ours.dropna(axis="columns", how="all") if len(rows) else ours
    if "year" in ours:
        ours["year"] = ours["year"].astype("int64")
    if "dwelling_type" in ours:
        ours["dwelling_type"] = ours["dwelling_type"].astype(TEXT).fillna("unknown")
    repeated = [fields.columns.get(role) for role in ("price", "date", "sale_id")]
    repeated += [*fields.positions.columns, getattr(fields.table, "active_geometry_name", None)]
    sales = with_traits(ours, fields, rows, without=repeated, reserved=_OURS)
    is_frame = isinstance(source, pd.DataFrame)
    return Batch(
        "" if is_frame else str(source),
        sales.set_axis(fields.table.index[rows]) if is_frame else sales,
        fates,
        _facts(fields, fates),
        fields.register.records,
        fields.table if keep_table else None,
    )


def with_traits(
    ours: pd.DataFrame,
    fields: Fields,
    rows: np.ndarray,
    *,
    without: Collection[Hashable],
    reserved: Collection[str],
    numbers: Collection[str] | None = None,
) -> gpd.GeoDataFrame:
    """Points for these rows of the file, with `ours` and then its other columns.

    A column that bears a reserved name gains the ending ``_in_file``, unless it equals ours.
    If `numbers` names some in any case, no other becomes numbers that would be written otherwise.
    """
    ours = ours.reset_index(drop=True).assign(geometry=fields.positions[rows].points())
    table = fields.table
    others: dict[Hashable, pd.Series] = {}
    # The file's own bounds of the price and the area are among ours, in our units.
    bounds = find_all(table, range_columns(str(fields.columns.get(role)) for role in ROLES))
    place = {r: cells for r, cells in fields.place.cells.items() if fields.place.columns[r] != [r]}
    reserved = [*reserved, *place, *ours.columns.intersection(range_columns(ROLES))]
    for name in table.columns.drop([*without, *bounds], errors="ignore"):
        cells = table[name].iloc[rows].reset_index(drop=True)
        read = typed(cells, decimal=fields.options.decimal or fields.decimal)
        is_asked = numbers is None or str(name).casefold() in map(str.casefold, numbers)
        if is_asked or name in reserved or read.astype(TEXT).equals(cells.astype(TEXT)):
            cells = read
        if isinstance(cells.dtype, pd.CategoricalDtype):
            cells = _without_unused(cells)
        if name in reserved and name in ours and _same(cells, ours[name]):
            continue
        if name in (*reserved, "geometry"):
            while name in (*table.columns, *others):
                name = f"{name}_in_file"
        others[name] = cells
    frame = gpd.GeoDataFrame({**dict(ours.items()), **others}, geometry="geometry", copy=False)
    no_traits = [*fields.columns.values(), *find_all(table, words.PARCEL_COLUMNS)]
    no_traits += [name for names in fields.place.columns.values() for name in names]
    traits = [name for name in others if name in table.columns and name not in no_traits]
    frame = with_ranges(frame, traits, fields.options.decimal or fields.decimal)
    for role, cells in place.items():
        frame[role] = _without_unused(cells.iloc[rows])
    return frame


def _without_unused(cells: pd.Series) -> pd.Series:
    """As `remove_unused_categories`, which sorts every row to find them."""
    used = np.bincount(cells.cat.codes + 1, minlength=len(cells.cat.categories) + 1)[1:] > 0
    codes = np.append(used.cumsum() - 1, -1)[cells.cat.codes]
    return pd.Series(
        pd.Categorical.from_codes(codes, cells.cat.categories[used], cells.cat.ordered)
    )


def _same(one: pd.Series, other: pd.Series) -> bool:
    return one.equals(other) or to_text(one).equals(to_text(other))


def _facts(fields: Fields, fates: Fates) -> dict[str, Any]:
    examples = {}
    for reason, role in ((TEXT_PRICE, "price"), (NO_DATE, "date")):
        if role in fields.columns:
            for label, cell in (
                fields.table[fields.columns[role]][fates[reason]].dropna()[:1].items()
            ):
                examples[reason] = f"{str(cell)[:40]!r} in {row_name(fields.table, label)}"
    credits = [fields.register.credit, postcode_credit(fields.options.locations, fields.register)]
    return {
        "columns": {role: str(column) for role, column in fields.columns.items()},
        "location": [str(column) for column in fields.positions.columns],
        "crs": None if fields.options.crs is None else fields.positions.crs.to_string(),
        "decimal": fields.options.decimal,
        "words": {role: list(map(str, names)) for role, names in fields.place.columns.items()},
        "joined": fields.joined,
        "units": fields.units,
        "currency": fields.currency,
        "rents": are_rents(fields.table, fields.columns["price"], fates[SALE]),
        "kept": sorted(fates.screens_off - {"all"}),
        "source": ". ".join(filter(None, credits)) or None,
        "examples": examples,
        "notes": fields.notes,
    }


def combine(batches: list[Batch]) -> gpd.GeoDataFrame:
    """Join the files' sales, setting aside those that another row repeats or revises."""
    _apply_revisions(batches)
    if len(batches) == 1:
        sales = batches[0].sales
        return sales.reset_index(drop=True) if batches[0].name else sales
    _check_alike(batches)
    frames = [batch.sales.to_crs(batches[0].sales.crs) for batch in batches]
    sales = _stacked(frames)
    # Deed ids are not comparable between files, so repeats are found by all else.
    file = np.repeat(np.arange(len(frames)), [len(frame) for frame in frames])
    place = [*shapely.bounds(sales.geometry.array)[:, :2].T]
    worded = dict.fromkeys(role for batch in batches for role in batch.facts["words"])
    place += [sales[role].where(sales.geometry.isna()) for role in worded]
    compared = [*(sales[name] for name in _IDENTITY if name in sales), *place]
    repeated = file[first_alike(compared)] != file
    for number, batch in enumerate(batches):
        rows = batch.fates[SALE]
        rows[rows.copy()] = repeated[file == number]
        batch.fates.mark("sale already in an earlier file", rows, "duplicates")
    keep_all = "duplicates" in batches[0].fates.screens_off
    return sales if keep_all else sales[~repeated].reset_index(drop=True)


def _apply_revisions(batches: list[Batch]) -> None:
    """A Price Paid record that changes or deletes a sale overrules its others, in any file."""
    revisable = [batch for batch in batches if batch.records is not None]
    if not revisable:
        return
    records = pd.concat([batch.records for batch in revisable], ignore_index=True)
    standing = ~np.concatenate([batch.fates["duplicate row"] for batch in revisable])
    revisions = records[records["status"].isin(["C", "D"]) & records["id"].notna() & standing]
    last = revisions.drop_duplicates("id", keep="last")
    overruled = records["id"].isin(last["id"]) & ~records.index.isin(last.index)
    deleted = records["id"].isin(last["id"][last["status"] == "D"])
    ends = np.cumsum([0, *(len(batch.fates[SALE]) for batch in revisable)])
    for batch, (start, end) in zip(revisable, pairwise(ends), strict=True):
        batch.set_aside("deleted from the register", deleted.to_numpy()[start:end])
        batch.set_aside("changed by a later record", overruled.to_numpy()[start:end])


def _check_alike(batches: list[Batch]) -> None:
    for role in ("date", "dwelling_type"):
        lacking = [n for n, each in enumerate(batches, 1) if role not in each.facts["columns"]]
        if 0 < len(lacking) < len(batches):
            raise InputError(
                f"Sales file number {lacking[0]} has no {role} column, though others do, so their "
                "prices cannot be ranked together. Give that column the same name in every file."
            )
    currencies = {batch.facts["currency"] for batch in batches} - {None, "$", "¥"}
    if len(currencies) > 1:
        raise InputError(
            f"The files give prices in {' and '.join(sorted(currencies))}. Convert them to one "
            "currency, or value each country apart."
        )


def _stacked(frames: list[gpd.GeoDataFrame]) -> gpd.GeoDataFrame:
    """Like `pd.concat`, for a column that may be numbers, codes or empty from file to file."""
    ends = np.cumsum([0, *map(len, frames)])
    frames = [
        frame.set_axis(range(*span)) for frame, span in zip(frames, pairwise(ends), strict=True)
    ]
    columns = {}
    for name in dict.fromkeys(name for frame in frames for name in frame):
        parts = [frame[name] for frame in frames if name in frame]
        parts = [part for part in parts if part.count()] or parts[:1]
        if name not in ("geometry", "sale_id") and any(part.dtype.kind == "O" for part in parts):
            cells = pd.concat(map(to_text, parts)).astype("category")
        else:
            cells = pd.concat(parts)
        columns[name] = cells.reindex(range(ends[-1]))
    if "dwelling_type" in columns:
        columns["dwelling_type"] = to_labels(columns["dwelling_type"]).astype(TEXT)
    return gpd.GeoDataFrame(columns, geometry="geometry", copy=False)
