"""Joining a table of traits, such as an assessor's roll, to the sales. No row is multiplied."""

import re
from collections.abc import Hashable
from dataclasses import replace
from pathlib import Path
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd

from geoposs.errors import InputError
from geoposs.io.layers.sources import read_source
from geoposs.io.sales import vocabulary as words
from geoposs.io.sales.keys import example, keys_of, named_keys
from geoposs.io.sales.options import Options
from geoposs.io.tables.columns import find, find_all, listing, plain

_OF_A_SALE = re.compile("sale|sold|deed|qualif|transfer|transaction")


def with_join(options: Options) -> Options:
    """Read the table to join, once for all the files that it will serve."""
    if options.join is None or isinstance(options.join, pd.DataFrame):
        return options
    table = read_source(Path(options.join), name="table to join", encoding=options.encoding)
    return replace(options, join=table)


def joined(table: pd.DataFrame, options: Options) -> tuple[pd.DataFrame, dict[str, Any]]:
    """The rows with the columns of ``options.join``, and the counts of how they matched.

    Where several of its rows have a key, only the cells on which they agree are taken.
    """
    other: pd.DataFrame = options.join
    other = other.loc[:, ~other.columns.duplicated()]
    pairs = named_keys(table, other, options.on, "on") if options.on else _usual(table, other)
    own, theirs = map(list, zip(*pairs, strict=True))
    codes, keys = pd.factorize(keys_of(other, theirs))
    key = keys.get_indexer(keys_of(table, own))
    if (key < 0).all():
        raise InputError(
            f"No row was found in the table to join. '{own[0]}' has values such as "
            f"{example(table[own[0]])}, and that table's '{theirs[0]}' such as "
            f"{example(other[theirs[0]])}. Write the keys alike, or name other columns with the "
            "on option."
        )
    needed = np.flatnonzero(np.isin(codes, key[key >= 0]))
    added, is_torn = {}, np.zeros(len(keys) + 1, bool)
    for name, cells in (
        other.drop(columns=[*theirs, *_of_a_sale(other, options)]).iloc[needed].items()
    ):
        row, differ = _agreed(cells, codes[needed], len(keys))
        is_torn |= differ
        taken = cells.reset_index(drop=True).reindex(row[key]).set_axis(table.index)
        added[_free_name(name, table)] = taken
    result = pd.concat([pd.DataFrame(table), pd.DataFrame(added, table.index)], axis=1)
    for source in (table, other):
        if isinstance(source, gpd.GeoDataFrame) and (shapes := source.active_geometry_name):
            result = gpd.GeoDataFrame(result, geometry=shapes, crs=source.crs)
            break
    result.attrs = table.attrs
    return result, {
        "on": list(map(str, own)),
        "matched": int(((key >= 0) & ~is_torn[key]).sum()),
        "several": int(is_torn[key].sum()),
        "unmatched": int((key < 0).sum()),
        "example": example(table[own[0]][key < 0]) if (key < 0).any() else None,
    }


def join_in_words(counts: dict[str, Any]) -> str:
    parts = [f"{counts['matched']:,} rows matched by {' and '.join(map(repr, counts['on']))}"]
    if counts["several"]:
        parts.append(
            f"{counts['several']:,} matched several rows that differ, and took only what those "
            "agree on (a further key, such as the unit, may tell them apart)"
        )
    if counts["unmatched"]:
        such = f", such as {counts['example']}," if counts.get("example") else ""
        parts.append(f"{counts['unmatched']:,}{such} matched none, and lack its columns")
    return "; ".join(parts)


def _agreed(cells: pd.Series, key: np.ndarray, keys: int) -> tuple[np.ndarray, np.ndarray]:
    """For each key and for none, the row to take or -1, and whether its rows differ."""
    value = pd.factorize(cells.to_wkb() if isinstance(cells, gpd.GeoSeries) else cells)[0]
    distinct = pd.DataFrame({"key": key, "value": value}).drop_duplicates()
    differ = np.bincount(distinct["key"], minlength=keys + 1) > 1
    row = np.full(keys + 1, -1)
    row[distinct["key"]] = distinct.index
    return np.where(differ, -1, row), differ


def _of_a_sale(other: pd.DataFrame, options: Options) -> list[Hashable]:
    """A roll's price, date and terms are those of the last sale, and must not pass for this one."""
    roles = ("price", "date", "sale_id")
    usual = find_all(other, [name for role in roles for name in words.COLUMNS[role]])
    asked = find_all(other, filter(None, (getattr(options, role) for role in roles)))
    found = (name for name in other if name in usual or _OF_A_SALE.search(plain(name)))
    return [name for name in found if name not in asked]


def _free_name(name: Hashable, table: pd.DataFrame) -> Hashable:
    while name in table.columns:
        name = f"{name}_joined"
    return name


def _usual(table: pd.DataFrame, other: pd.DataFrame) -> list[tuple[Hashable, Hashable]]:
    for name in find_all(table, words.PARCEL_COLUMNS):
        if theirs := find(other, [str(name)]):
            return [(name, theirs)]
    raise InputError(
        "It is not clear which column joins the two tables. Name it with the on option: 'column', "
        f"or 'sales column=other column'. Sales: {listing(table)} To join: {listing(other)}"
    )
