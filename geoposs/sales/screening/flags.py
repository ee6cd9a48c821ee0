"""What columns with telling names say of a row, such as ``qualified`` or ``num_parcels``."""

import numpy as np

from geoposs.io.sales.fields import Fields, is_about_something_else
from geoposs.io.tables.cells import YES, distinct_texts, says
from geoposs.io.tables.columns import find, named_like, plain
from geoposs.io.tables.numbers import to_numbers
from geoposs.sales.screening import vocabulary as words
from geoposs.sales.status import Marks

# Most deeds sell one whole parcel. A column in which fewer rows do is about something else, such
# as a flat's share of the land or the number of homes in a suburb.
_ORDINARY, _FEW_PARCELS = 1 / 3, 5


def in_register(fields: Fields, screen: str) -> Marks:
    """The rows that a national register marks by its own codes."""
    names, pattern = words.IN_REGISTERS.get((fields.register.name or "", screen), ((), ""))
    if name := find(fields.table, names):
        yield name, says(fields.table[name], pattern)


def listings(fields: Fields) -> Marks:
    undated = fields.values["year"].isna().to_numpy() if "year" in fields.values else True
    for cells in named_like(fields.table, words.STATUS_COLUMN):
        of_listings = says(cells, words.SOLD).any() or plain(cells.name)[:3] in ("lis", "mls")
        is_unsold = says(cells, words.UNSOLD) & (of_listings | undated)
        yield cells.name, says(cells, words.FOR_SALE) | is_unsold


def not_market(fields: Fields) -> Marks:
    yield from _saying(fields, words.NOT_MARKET_FLAG, YES)
    yield from _saying(fields, words.REJECTED_FLAG, YES)
    yield from _saying(fields, words.REMARKS_COLUMN, words.BETWEEN_RELATIVES)
    for cells in named_like(fields.table, words.MARKET_FLAG):
        # Among codes of its own, an assessor's 0 may well mean a good sale.
        is_coded = says(cells, r"^(?:[2-9]|\d\d+)$").any()
        if says(cells, rf"{YES}|^(?:q|qualified|valid)$").any() and not is_coded:
            yield cells.name, says(cells, words.NO)
    for cells in named_like(fields.table, words.EXCLUSION_COLUMN):
        marked = says(cells, r"[1-9a-z]") & ~says(cells, f"{words.NO}|{words.SOUND_DEAL}|^n/?a$")
        yield cells.name, marked & (marked.mean() < 0.7)
    yield from _saying(fields, words.TERMS_COLUMN, words.NOT_MARKET_TERMS)
    yield from in_register(fields, "not-market")


def part_shares(fields: Fields) -> Marks:
    yield from _saying(fields, words.SHARE_FLAG, YES)
    for cells in named_like(fields.table, words.SHARE):
        codes, texts = distinct_texts(cells)
        above, below = texts.str.extract(r"^(\d+) ?/ ?(\d+)$").astype(float).to_numpy().T
        numbers = to_numbers(texts, decimal=fields.decimal or ".", units={"%": 1})
        numbers /= 100 if (numbers > 1).any() else 1
        shares = np.where(below > 0, above / np.maximum(below, 1), numbers)[codes]
        if np.mean((shares == 1) | cells.isna().to_numpy()) >= _ORDINARY:
            yield cells.name, (shares > 0) & (shares < 1)


def several_parcels(fields: Fields, listed: np.ndarray) -> Marks:
    """Rows of a deed that has more parcels than the `listed` ones, which can be seen."""
    is_whole = np.full(len(listed), False)
    for cells in named_like(fields.table, words.PARCEL_COUNT):
        count = to_numbers(cells, decimal=".")
        if np.mean(~(count > listed)) >= _ORDINARY or np.nanmax(count) <= _FEW_PARCELS:
            is_whole |= (count == listed) & (count > 1)
            yield cells.name, count > listed
    for name, marked in (
        *_saying(fields, words.SEVERAL_FLAG, YES),
        *_saying(fields, words.TERMS_COLUMN, r"multi(?:ple)?.?(?:parcel|propert)"),
    ):
        yield name, marked & ~is_whole


def rough_points(fields: Fields) -> Marks:
    """Rows that the geocoder itself calls rough."""
    yield from _saying(fields, words.PRECISION_COLUMN, words.VAGUE)
    for cells in filter(is_about_something_else, named_like(fields.table, "type")):
        yield cells.name, says(cells, words.VAGUE)


def _saying(fields: Fields, names: str, pattern: str) -> Marks:
    return ((cells.name, says(cells, pattern)) for cells in named_like(fields.table, names))
