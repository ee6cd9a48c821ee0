"""Which column numbers the deeds."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from geoposs.io.sales import vocabulary as words
from geoposs.io.sales.days import holds_days
from geoposs.io.sales.fields import Fields
from geoposs.io.tables.alike import first_alike, group_sizes
from geoposs.io.tables.cells import to_text
from geoposs.io.tables.columns import find_all, plain

# Of the rows that repeat a deed's number, at least this share repeat its date and price.
_AGREEING = 0.9
# A number that follows the prices this closely was made from them, as a tax is.
_RANK_CORRELATION = 0.9


def add_id(fields: Fields) -> None:
    """Take a column with a usual name. One that never repeats gives way to one that joins rows."""
    usual = fields.candidates("sale_id")
    joining = next(_joining(fields, usual), None)
    fields.joins_deeds = joining is not None or bool(fields.options.sale_id or fields.register.name)
    for cells in usual[:1] if joining is None else [joining]:
        fields.values["sale_id"], fields.columns["sale_id"] = to_text(cells).array, cells.name


def names_deeds(fields: Fields) -> bool:
    """Whether the ids are called those of deeds. A column called "id" may just count the rows."""
    name = plain(fields.columns.get("sale_id", "id"))
    return bool(fields.options.sale_id) or name not in ("id", "uniqueid")


def _joining(fields: Fields, usual: list[pd.Series]) -> Iterator[pd.Series]:
    """The columns whose cells repeat on rows of one date and price."""
    if fields.options.sale_id or fields.register.name:
        return
    deal = first_alike(
        cells for _, cells in fields.values.filter(["price", "year", "date"]).items()
    )
    rows = np.flatnonzero((group_sizes(deal) > 1) & (fields.values["price"] > 0).to_numpy())
    if not len(rows):
        return
    words_ = [cells.to_numpy()[rows] for cells in fields.place.cells.values()]
    parcels = [fields.table[n].iloc[rows] for n in find_all(fields.table, words.PARCEL_COLUMNS)]
    place = first_alike([fields.positions.x[rows], fields.positions.y[rows], *words_, *parcels])

    def joined(cells: pd.Series, *apart: np.ndarray) -> int:
        """How many rows repeat the cell, date and price of an earlier one, and its `apart`."""
        first = first_alike([deal[rows], cells.iloc[rows], *apart])
        return int(((first != np.arange(len(rows))) & cells.iloc[rows].notna().to_numpy()).sum())

    yield from (cells for cells in usual if joined(cells))
    taken = [*fields.columns.values(), *fields.positions.columns]
    for name, cells in fields.table.items():
        if name in taken or not _holds_references(cells) or joined(cells) == joined(cells, place):
            continue
        repeats = cells.dropna().duplicated().sum()
        numbers = pd.to_numeric(cells.astype(object), errors="coerce").reset_index(drop=True)
        follows = numbers.nunique() > 1 and numbers.corr(fields.values["price"], "spearman")
        if joined(cells) >= _AGREEING * repeats and not follows > _RANK_CORRELATION:
            yield cells


def _holds_references(cells: pd.Series) -> bool:
    if cells.dtype.kind in "bM" or cells.dtype.name == "geometry":
        return False
    first = [str(cell).removesuffix(".0") for cell in cells.head(200).dropna()]
    is_coded = [sum(map(str.isdecimal, cell)) >= 4 and "." not in cell[-3:] for cell in first]
    return 2 * len(set(first)) > len(first) == sum(is_coded) and not holds_days(cells)
