"""What one file gives, and how the sales of several files are joined."""

from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from geoposs.errors import InputError
from geoposs.io.layers.coordinates import Positions
from geoposs.io.layers.sources import about
from geoposs.io.sales.fields import Fields
from geoposs.io.sales.options import Options, Source
from geoposs.io.sales.parsing import as_sales, open_table, parse_sales
from geoposs.io.sales.registers import postcode_credit
from geoposs.io.tables.alike import first_alike
from geoposs.io.tables.cells import TEXT, row_name, to_labels, to_text
from geoposs.sales.record import Reading
from geoposs.sales.screening.limits import NO_DATE, TEXT_PRICE
from geoposs.sales.screening.rules import screen
from geoposs.sales.status import (
    CHANGED,
    DELETED,
    DUPLICATE,
    FILES_WORD,
    REPEATED,
    UNWANTED,
    Reason,
    Statuses,
)

_IDENTITY = ["price", "year", "date", "dwelling_type", "area"]


class Withdrawn(NamedTuple):
    """What identifies the rows that a file, or a filter, says are no sales."""

    values: pd.DataFrame
    positions: Positions

    def as_layer(self) -> gpd.GeoDataFrame:
        return gpd.GeoDataFrame(self.values, geometry=self.positions.points())


@dataclass
class Batch:
    #: The file's name, or "" for a frame.
    name: str
    sales: gpd.GeoDataFrame
    status: Statuses
    reading: Reading
    refusals: list[str]
    notes: list[str]
    #: By reason, a cell that could not be read.
    examples: dict[str, str]
    joined: dict[str, Any] | None
    records: pd.DataFrame | None
    withdrawn: Withdrawn
    #: The rows as they came, where they will be needed again.
    table: pd.DataFrame | None

    def set_aside(self, reason: Reason, rows: np.ndarray) -> None:
        self.sales = self.sales[~rows[self.status.used]]
        self.status.give(reason, rows)


def naming(name: str, source: Source) -> AbstractContextManager[None]:
    """Say in any error which file it is about."""
    return about(f"the {name}" if isinstance(source, pd.DataFrame) else f"the {name} in {source}")


def read_batch(source: Source, options: Options, like: Reading, *, keep_table: bool) -> Batch:
    table = open_table(source, "sales", options.encoding)
    with naming("sales", source):
        fields = parse_sales(table, like.options_for(table, options))
        status, reading, refusals = screen(fields, _reading_of(fields, like), like.where or ())
    rows, is_frame = np.flatnonzero(status.used), isinstance(source, pd.DataFrame)
    sales = as_sales(fields, rows)
    return Batch(
        name="" if is_frame else str(source),
        sales=sales.set_axis(table.index[rows]) if is_frame else sales,
        status=status,
        reading=reading,
        refusals=refusals,
        notes=fields.notes,
        examples=_examples(fields, status),
        joined=fields.joined,
        records=fields.register.records,
        withdrawn=_withdrawn(fields, status),
        table=fields.table if keep_table else None,
    )


def _reading_of(fields: Fields, like: Reading) -> Reading:
    options, register = fields.options, fields.register
    credits = filter(None, [register.credit, postcode_credit(options.locations, register)])
    return replace(
        like,
        columns={role: str(column) for role, column in fields.columns.items()},
        units=fields.units,
        words={role: list(map(str, names)) for role, names in fields.place.columns.items()},
        location=[str(column) for column in fields.positions.columns],
        crs=None if options.crs is None else fields.positions.crs.to_string(),
        decimal=options.decimal,
        day_first=fields.day_first,
        currency=fields.currency,
        register=register.name,
        source=". ".join(credits) or None,
    )


def _withdrawn(fields: Fields, status: Statuses) -> Withdrawn:
    rows = np.flatnonzero(status.has(*FILES_WORD, UNWANTED))
    values = fields.values.filter(["price", "year", "date", "area", "sale_id"]).iloc[rows]
    words = {role: cells.array[rows] for role, cells in fields.place.cells.items()}
    return Withdrawn(values.assign(**words), fields.positions[rows])


def _examples(fields: Fields, status: Statuses) -> dict[str, str]:
    return {
        reason.text: f"{str(cell)[:40]!r} in {row_name(fields.table, label)}"
        for reason, role in ((TEXT_PRICE, "price"), (NO_DATE, "date"))
        if role in fields.columns
        for label, cell in fields.table[fields.columns[role]][status.has(reason)]
        .dropna()[:1]
        .items()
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
    worded = dict.fromkeys(role for batch in batches for role in batch.reading.words)
    place += [sales[role].where(sales.geometry.isna()) for role in worded]
    compared = [*(sales[name] for name in _IDENTITY if name in sales), *place]
    repeated = file[first_alike(compared)] != file
    for number, batch in enumerate(batches):
        rows = batch.status.used
        rows[rows.copy()] = repeated[file == number]
        batch.status.give(REPEATED, rows)
    keep_all = REPEATED.screen in batches[0].reading.kept
    return sales if keep_all else sales[~repeated].reset_index(drop=True)


def _apply_revisions(batches: list[Batch]) -> None:
    """A Price Paid record that changes or deletes a sale overrules its others, in any file."""
    revisable = [batch for batch in batches if batch.records is not None]
    if not revisable:
        return
    records = pd.concat([batch.records for batch in revisable], ignore_index=True)
    standing = ~np.concatenate([batch.status.has(DUPLICATE) for batch in revisable])
    revisions = records[records["status"].isin(["C", "D"]) & records["id"].notna() & standing]
    last = revisions.drop_duplicates("id", keep="last")
    overruled = records["id"].isin(last["id"]) & ~records.index.isin(last.index)
    deleted = records["id"].isin(last["id"][last["status"] == "D"])
    ends = np.cumsum([0, *(len(batch.status.used) for batch in revisable)])
    for batch, (start, end) in zip(revisable, pairwise(ends), strict=True):
        batch.set_aside(DELETED, deleted.to_numpy()[start:end])
        batch.set_aside(CHANGED, overruled.to_numpy()[start:end])


def _check_alike(batches: list[Batch]) -> None:
    for role in ("date", "dwelling_type"):
        lacking = [n for n, each in enumerate(batches, 1) if role not in each.reading.columns]
        if 0 < len(lacking) < len(batches):
            raise InputError(
                f"Sales file number {lacking[0]} has no {role} column, though others do, so their "
                "prices cannot be ranked together. Give that column the same name in every file."
            )
    currencies = {batch.reading.currency or "" for batch in batches} - {"", "$", "¥"}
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
