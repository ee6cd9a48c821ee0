"""House sales, from a national register or a table of your own."""

import logging
import os
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias

import geopandas as gpd
import numpy as np
import pandas as pd

from geoposs.data_schemas.sales import PLACED_SALES
from geoposs.errors import InputError, warn
from geoposs.io import _columns, _deeds, _registers
from geoposs.io._coordinates import parse_crs
from geoposs.io._locations import Placing, locate
from geoposs.io._sources import about, read_source
from geoposs.io._values import (
    TEXT,
    currency_of,
    decimal_mark,
    fold,
    to_dates,
    to_labels,
    to_numbers,
    to_text,
    typed,
    where,
)
from geoposs.io.files import PathLike

__all__ = ["read_homes", "read_sales"]

Source: TypeAlias = PathLike | pd.DataFrame

_IN_EARLIER_FILE = "sale already in an earlier file"
_UNKNOWN_TYPE = "unknown"


@dataclass(frozen=True)
class _Options:
    columns: dict[str, str | None]
    placing: Placing
    decimal: str | None
    encoding: str | None


@dataclass(frozen=True)
class _Batch:
    """What one file gave."""

    sales: gpd.GeoDataFrame
    fates: Counter[str]
    examples: dict[str, str]
    columns: dict[str, str]
    currency: str | None


def read_sales(
    source: Source | Sequence[Source],
    *,
    price: str | None = None,
    date: str | None = None,
    dwelling_type: str | None = None,
    sale_id: str | None = None,
    area: str | None = None,
    x: str | None = None,
    y: str | None = None,
    crs: object = None,
    locations: Source | None = None,
    location_key: str | Sequence[str] | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
) -> gpd.GeoDataFrame:
    """Read sales as points, one for each usable sale of one dwelling.

    French DVF and UK Price Paid are recognised, as are columns with usual names. Rows that are
    no usable sale are set aside, and one warning counts them by reason.

    Parameters
    ----------
    source
        A CSV, Excel, Parquet or GIS file, a (Geo)DataFrame, or a list of them.
    price, date, dwelling_type, sale_id, area, x, y
        Names of the columns, where they are not the usual ones. `date` may hold years.
    crs
        The coordinate system, unless the file declares it or has longitude and latitude.
    locations
        A file or frame of parcels, postcodes or addresses that places sales without coordinates.
        Where the sales have none at all, `x`, `y` and `crs` describe this table.
    location_key
        The column that joins the two: ``"postcode"``, or ``"postcode=pcds"`` where the names
        differ, or a list of such for a key of several columns.
    decimal
        The decimal mark, "." or ",", for a column that leaves 1.234 in doubt.
    encoding
        Encoding of CSV files and shapefiles, if not UTF-8.

    Returns
    -------
    GeoDataFrame
        `price` and, where the source has them, `year`, `date`, `dwelling_type`, `area` and
        `sale_id`. ``attrs["read"]`` accounts for every row: its `rows` equal `sales`, plus
        `merged` (annexes and land that are part of a sale), plus the counts in `set_aside`.
        Its `columns` names the column that was taken for each role.
    """
    sources = [source] if isinstance(source, str | os.PathLike | pd.DataFrame) else list(source)
    if not sources:
        raise InputError("No sales file was given. Check the pattern that lists the files.")
    if decimal not in (None, ".", ","):
        raise InputError(f"The decimal option must be '.' or ',', not {decimal!r}.")
    if location_key and locations is None:
        raise InputError("location_key needs a table to look in. Give it as locations.")
    logging.getLogger(__name__).info("Reading sales")
    if locations is not None and not isinstance(locations, pd.DataFrame):
        locations = read_source(locations, name="locations", encoding=encoding)
    columns = {
        "price": price,
        "date": date,
        "dwelling_type": dwelling_type,
        "area": area,
        "sale_id": sale_id,
    }
    placing = Placing(x, y, parse_crs(crs), locations, location_key)
    options = _Options(columns, placing, decimal, encoding)
    batch = _combine([_read_one(each, options, len(sources) > 1) for each in sources])
    if batch.sales.empty:
        raise InputError(
            f"None of the {batch.fates.total():,} rows{_origin(sources)} is a usable sale: "
            f"{_reasons(batch)}. Correct the file, or name other columns with the options price, "
            f"date, x and y. The price was taken from '{batch.columns['price']}'."
        )
    batch.sales.attrs = {"read": _account(batch)}
    if message := _caveats(batch):
        warn(message)
    return batch.sales


def _read_one(source: Source, options: _Options, one_of_several: bool) -> _Batch:
    if isinstance(source, pd.DataFrame):
        table = source.loc[:, ~source.columns.duplicated()]
    else:
        header = _registers.price_paid_header
        table = read_source(source, name="sales", encoding=options.encoding, headerless=header)
    with about(f"the sales{_origin([source])}"):
        if not len(table):
            raise InputError("There are no rows. Check the filter or period of the export.")
        register = _registers.recognise(table)
        columns = _find_columns(table, options)
        positions = locate(table, options.placing, register)
        values = _parse(table, columns, register, options)
    fates = _deeds.judge(table, values, positions, register)

    kept = (fates == _deeds.SALE).to_numpy()
    points = gpd.points_from_xy(positions.x[kept], positions.y[kept], crs=positions.crs)
    sales = gpd.GeoDataFrame(_finish(values[kept]), geometry=points)
    repeated = [columns.get("price"), columns.get("date"), *_placed_by(table, options.placing)]
    reserved = [column.name for column in PLACED_SALES.columns]
    sales = _with_others(sales, table, kept, repeated, reserved, options.decimal)
    if isinstance(source, pd.DataFrame):
        sales.index = table.index[kept]
    examples = _examples(table, fates, columns, _origin([source]) if one_of_several else "")
    in_euros = _columns.find(table, ["valeur_fonciere"]) == columns["price"]
    currency = (
        register.currency or currency_of(table[columns["price"]]) or ("EUR" if in_euros else None)
    )
    names = {role: str(column) for role, column in columns.items()}
    return _Batch(sales, +Counter(fates.value_counts().to_dict()), examples, names, currency)


def read_homes(
    source: Source,
    *,
    dwelling_type: str | None = None,
    area: str | None = None,
    x: str | None = None,
    y: str | None = None,
    crs: object = None,
    locations: Source | None = None,
    location_key: str | Sequence[str] | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    known_types: Sequence[str] = (),
) -> gpd.GeoDataFrame:
    """Read homes to be valued: every row in order, with `area` and `dwelling_type` if known.

    The options are those of `read_sales`. A type that differs from one of `known_types` only in
    case, accents or spacing takes that spelling. A row with no location has no geometry.
    """
    if locations is not None and not isinstance(locations, pd.DataFrame):
        locations = read_source(locations, name="locations", encoding=encoding)
    is_frame = isinstance(source, pd.DataFrame)
    table: Any = source if is_frame else read_source(source, name="homes", encoding=encoding)
    placing = Placing(x, y, parse_crs(crs), locations, location_key)
    with about(f"the homes{_origin([source])}"):
        positions = locate(table, placing, _registers.Register())
        homes = pd.DataFrame(index=range(len(table)))
        if (column := _columns.resolve(table, "dwelling_type", dwelling_type)) is not None:
            labels = to_labels(table[column]).astype(TEXT)
            known = dict(zip(fold(pd.Series(known_types, dtype=TEXT)), known_types, strict=True))
            homes["dwelling_type"] = fold(labels).map(known).fillna(labels).astype(TEXT).array
        if (column := _columns.resolve(table, "area", area)) is not None:
            areas = to_numbers(table[column], decimal=decimal)
            homes["area"] = np.where(areas > 0, areas, np.nan)
    points = gpd.points_from_xy(positions.x, positions.y, crs=positions.crs)
    points[~positions.known] = None
    homes = gpd.GeoDataFrame(homes, geometry=points)
    drawn = [getattr(table, "active_geometry_name", None)]
    every = np.full(len(table), True)
    homes = _with_others(homes, table, every, drawn, ["area", "dwelling_type"], decimal)
    return homes.set_axis(table.index) if is_frame else homes


def _placed_by(table: pd.DataFrame, placing: Placing) -> list[Hashable]:
    named = {
        "x": placing.x,
        "y": placing.y,
        "geometry": getattr(table, "active_geometry_name", None),
    }
    return [
        _columns.find(table, [name] if name else _columns.USUAL_NAMES[role])
        for role, name in named.items()
    ]


def _with_others(
    ours: gpd.GeoDataFrame,
    table: pd.DataFrame,
    kept: np.ndarray,
    repeated: Sequence[Hashable],
    reserved: Sequence[str],
    decimal: str | None,
) -> gpd.GeoDataFrame:
    """Add the file's other columns. One that bears a name of ours gains the ending _in_file."""
    others: dict[Hashable, pd.Series] = {}
    for name, cells in table.items():
        if name in repeated:
            continue
        cells = typed(cells[kept].reset_index(drop=True), decimal=decimal)
        if isinstance(cells.dtype, pd.CategoricalDtype):
            cells = cells.cat.remove_unused_categories()
        if name in ours and to_text(cells).equals(to_text(ours[name])):
            continue
        while name in (*reserved, "geometry", *others):
            name = f"{name}_in_file"
        others[name] = cells
    return pd.concat([ours, pd.DataFrame(others, index=ours.index)], axis=1)


def _find_columns(table: pd.DataFrame, options: _Options) -> dict[str, Hashable]:
    found = {role: _columns.resolve(table, role, name) for role, name in options.columns.items()}
    if found["price"] is None:
        raise InputError(
            f"No column holds the price by name. Name it with the price option. "
            f"{_columns.listing(table)}"
        )
    return {
        role: column
        for role, column in found.items()
        if column is not None and (role == "price" or table[column].notna().any())
    }


def _parse(
    table: pd.DataFrame,
    columns: dict[str, Hashable],
    register: _registers.Register,
    options: _Options,
) -> pd.DataFrame:
    cells = {role: table[column] for role, column in columns.items()}
    x = options.placing.x
    x_column = _columns.find(table, [x] if x else _columns.USUAL_NAMES["x"])
    mark = register.decimal if x_column is None else decimal_mark(table[x_column])
    numbers = partial(to_numbers, decimal=options.decimal, elsewhere=mark)
    values = pd.DataFrame({"price": numbers(cells["price"])})
    values["has_price"] = cells["price"].notna().to_numpy()
    if "date" in cells:
        values["year"], values["date"] = to_dates(cells["date"], day_first=register.day_first)
    if "dwelling_type" in cells:
        labels = to_labels(cells["dwelling_type"])
        values["dwelling_type"] = labels.map(lambda code: register.type_names.get(code, code)).array
    if "area" in cells:
        areas = numbers(cells["area"])
        values["area"] = np.where(areas > 0, areas, np.nan)
    if "sale_id" in cells:
        values["sale_id"] = to_text(cells["sale_id"]).array
    return values


def _finish(values: pd.DataFrame) -> pd.DataFrame:
    sales = values.drop(columns="has_price").reset_index(drop=True)
    if "year" in sales:
        sales["year"] = sales["year"].astype("int64")
    if "dwelling_type" in sales:
        sales["dwelling_type"] = sales["dwelling_type"].astype(TEXT).fillna(_UNKNOWN_TYPE)
    return sales.dropna(axis="columns", how="all") if len(sales) else sales


def _combine(batches: list[_Batch]) -> _Batch:
    """Join files. Their deed ids are not comparable, so repeats are found by all else."""
    if len(batches) == 1:
        return batches[0]
    for role in ("date", "dwelling_type"):
        lacking = [number for number, each in enumerate(batches, 1) if role not in each.columns]
        if 0 < len(lacking) < len(batches):
            raise InputError(
                f"Sales file number {lacking[0]} has no {role} column, though others do, so their "
                "prices cannot be ranked together. Give that column the same name in every file."
            )
    frames = [batch.sales.to_crs(batches[0].sales.crs) for batch in batches]
    sales = pd.concat(frames, ignore_index=True)
    for name in sales.columns[
        sales.dtypes == np.dtype(object)
    ]:  # numbers in one file and codes in another
        sales[name] = to_text(sales[name])
    if "dwelling_type" in sales:
        sales["dwelling_type"] = to_labels(sales["dwelling_type"]).astype(TEXT)
    file = np.repeat(np.arange(len(frames)), [len(frame) for frame in frames])
    compared = sales.columns.intersection(
        ["price", "year", "date", "dwelling_type", "area", "geometry"]
    )
    repeated = file[_deeds.first_alike(sales[column] for column in compared)] != file

    fates: Counter[str] = sum((batch.fates for batch in batches), Counter())
    fates.update({_deeds.SALE: -int(repeated.sum()), _IN_EARLIER_FILE: int(repeated.sum())})
    examples = {key: text for batch in batches[::-1] for key, text in batch.examples.items()}
    return _Batch(
        sales[~repeated].reset_index(drop=True),
        +fates,
        examples,
        batches[0].columns,
        batches[0].currency,
    )


def _origin(sources: Sequence[Source]) -> str:
    paths = [str(source) for source in sources if not isinstance(source, pd.DataFrame)]
    return f" in {', '.join(paths)}" if paths else ""


def _examples(
    table: pd.DataFrame, fates: pd.Series, columns: dict[str, Hashable], origin: str
) -> dict[str, str]:
    """The first cell that could not be parsed, which its owner may want to correct."""
    examples = {}
    for reason, role in ((_deeds.TEXT_PRICE, "price"), (_deeds.NO_DATE, "date")):
        if role in columns:
            for label, cell in table[columns[role]][(fates == reason).array].dropna()[:1].items():
                examples[reason] = f", such as {str(cell)[:40]!r} in {where(table, label)}{origin}"
    return examples


def _set_aside(batch: _Batch) -> dict[str, int]:
    used = (_deeds.SALE, _deeds.MERGED)
    return {reason: rows for reason, rows in batch.fates.most_common() if reason not in used}


def _account(batch: _Batch) -> dict[str, object]:
    return {
        "rows": batch.fates.total(),
        "sales": len(batch.sales),
        "merged": batch.fates[_deeds.MERGED],
        "set_aside": _set_aside(batch),
        "columns": batch.columns,
        "currency": batch.currency,
    }


def _reasons(batch: _Batch) -> str:
    return "; ".join(
        f"{reason}: {rows:,}{batch.examples.get(reason, '')}"
        for reason, rows in _set_aside(batch).items()
    )


def _caveats(batch: _Batch) -> str:
    caveats = []
    if rows := sum(_set_aside(batch).values()):
        caveats.append(
            f"Read {len(batch.sales):,} sales from {batch.fates.total():,} rows, and set aside "
            f"{rows:,} ({_reasons(batch)})."
        )
    if "year" not in batch.sales:
        caveats.append(
            "The sales have no date, so all years rank together. "
            "If a column holds it, name that with the date option."
        )
    return " ".join(caveats)
