"""Taking a one-line address apart. The map's own names decide which words are the street."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from geoposs.sales.addresses.names import NameIndex
from geoposs.sales.addresses.words import DIRECTIONS, KINDS, LISTS, QUALIFIERS, words_of

_LONGEST_LINE = 300
_MARK = rf"(?:(?:{'|'.join(LISTS['before_number'].split())})\.?|#)\s*"
_DIGITS = r"[a-z]?\d+(?:\.5|½| 1/2|[^\W\d_号號番段](?!\w))?(?: ?[-/] ?\d+[a-z]?)*"
_SUFFIX = r"(?: ?(?:bis|ter|quater)\b)?"
_LEADING = re.compile(rf"(?:{_MARK})?({_DIGITS}{_SUFFIX})\s+(?=\S)", re.I)
_TRAILING = re.compile(
    rf"(?:\s+(?:{_MARK})?|(?<=[.\u2e80-\ud7ff]))"
    rf"({_DIGITS}{_SUFFIX}(?: [a-h]$)?)(?:[号號番]|(?!\w))",
    re.I,
)
_ALONE = re.compile(rf"(?:{_MARK})?((?!\d{{5}}){_DIGITS}{_SUFFIX}(?: [a-z])?)", re.I)
_UNIT = re.compile(
    rf"\b(?:{'|'.join(LISTS['before_unit'].split())})\b\.?\s*#?(?:[a-z]?\d[\w-]*|[a-z](?=,|$))",
    re.I,
)
_SEPARATOR = re.compile(r"\s*(?:[,;\n、\uff0c]|\s-\s(?!\d+\s))\s*")
_POSTCODE = re.compile(
    r"\b(?:[a-z]{1,2}\d[a-z\d]? ?\d[a-z]{2}|[a-z]\d[a-z] ?\d[a-z]\d|\d{4} ?(?-i:[A-Z]{2})"
    r"|\d{2}-\d{3}|\d{3} \d{2}|\d{4,7}(?:-\d{3,4})?)\b",
    re.I,
)
# Chinese, Japanese and Korean addresses run from the province down, and these end each division.
_DIVISION = re.compile(r"[省市区區县縣镇鎮乡鄉町村郡都府県]\s*|街道|[도시군구읍면]\s+")
_NUMBERED_UNIT = rf"(?i)\b(?:{'|'.join(LISTS['before_unit'].split())})\b\.? *#?[a-z]?\d[\w-]*"
_AROUND_NUMBER = r"^(?P<before>(?:\D*[ ,])?)(?P<number>\d{1,4}[a-zA-Z]?)(?P<after>(?:[ ,].*)?)$"
_ANY_NUMBER = "777"


class Address(NamedTuple):
    street: str = ""
    number: str = ""
    postcode: str = ""
    town: str = ""


class _Reading(NamedTuple):
    """One way to read a part of a line. A cut one holds only if it names a street exactly."""

    street: str
    number: str = ""
    rest: str = ""
    is_cut: bool = False


def split_many(lines: np.ndarray, index: NameIndex) -> pd.DataFrame:
    """As `split_addresses`, but lines that differ only in their flat and number are split once."""
    # Arrow's own text runs these expressions without a loop in Python.
    bare = pd.Series(lines, dtype="utf8[pyarrow]").str.replace(_NUMBERED_UNIT, ",", regex=True)
    parts, fields = bare.str.extract(_AROUND_NUMBER), list(Address._fields)
    which, patterns = pd.factorize((parts["before"] + _ANY_NUMBER + parts["after"]).fillna(""))
    found = split_addresses(patterns.tolist(), index)
    # A pattern is reused only if it names a street exactly, so its number is no part of a name.
    holds = [
        each.number == _ANY_NUMBER and bool(index.exact(each.street).streets) for each in found
    ]
    table = np.array(found, object).reshape(-1, len(fields))[which]
    table[:, fields.index("number")] = parts["number"].to_numpy(object)
    others = ~np.array(holds, bool)[which]
    if others.any():
        table[others] = split_addresses(list(lines[others]), index)
    return pd.DataFrame(table, columns=fields, dtype=object)


def split_addresses(lines: list[str], index: NameIndex) -> list[Address]:
    """The street, number, postcode and town of each line, as they are written in it.

    >>> index = NameIndex(["Ang Mo Kio Avenue 3", "Hauptstraße"])
    >>> for address in split_addresses(["5 Ang Mo Kio Ave 3", "Hauptstr. 3, 53111 Bonn"], index):
    ...     print(tuple(address))
    ('Ang Mo Kio Ave 3', '5', '', '')
    ('Hauptstr.', '3', '53111', 'Bonn')
    """
    is_numbered = cache(index.is_numbered)

    def numbered_last(text: str) -> Iterator[_Reading]:
        for found in _TRAILING.finditer(text):
            street, rest = text[: found.start()], text[found.end() :]
            if "#" in found[0] or not is_numbered(street):
                is_postcode = len(found[1]) > 4 and found[1].isdecimal()
                number, rest = ("", text[found.start() :]) if is_postcode else (found[1], rest)
                is_cut = rest[1:2].isalpha() and not is_postcode
                yield _Reading(street, number, rest, is_cut)
                yield from _after_divisions(street, number)

    @cache
    def after_a_number(text: str) -> list[_Reading]:
        # A further number is a flat's, or a postcode.
        cut = [
            _Reading(street, "", text[len(street) :], c) for street, _, _, c in numbered_last(text)
        ]
        whole = [_Reading(text)]
        found = whole + cut if index.exact(text).streets else cut + whole
        if text[1:2] == " ":  # 12 B Mill Lane
            found.append(_Reading(text[2:], text[0], is_cut=True))
        return found + list(_before_a_town(text))

    def readings(part: str) -> Iterator[_Reading]:
        if leading := _LEADING.match(part):
            for street, suffix, rest, is_cut in after_a_number(part[leading.end() :]):
                yield _Reading(street, leading[1] + suffix, rest, is_cut)
        yield from numbered_last(part)
        yield _Reading(part)
        yield from _before_a_town(part)
        yield from _after_divisions(part, "")

    def outranks(part: str, earlier: _Reading) -> bool:
        """Whether `earlier` is only a building's name, as in "Park Road House, 12 Mill Lane"."""
        if earlier.number and not earlier.is_cut:
            return False
        whole = [each for each in readings(part) if not each.is_cut and _has_kind(each.street)]
        mapped = [each for each in whole if index.exact(each.street).streets]
        if earlier.is_cut and earlier.rest:
            return bool(mapped) or any(0 < len(each.number) < 4 for each in whole)
        return not earlier.number and any(each.number for each in mapped)

    def best(parts: list[str], main: int) -> tuple[int, _Reading]:
        whole = []
        for reading in readings(parts[main]):
            if index.exact(reading.street).streets:
                later = (at for at in range(main + 1, len(parts)) if outranks(parts[at], reading))
                return (main, reading) if (at := next(later, None)) is None else best(parts, at)
            whole += [reading] * (not reading.is_cut)
        nearest = min(whole, key=lambda reading: index.match(reading.street).cost)
        if not index.match(nearest.street).streets:
            # "6 Dene Court, Mill Lane". But a town's name is not taken for a street's.
            for at, part in enumerate(parts):
                for reading in readings(part) if at != main else ():
                    is_building = (reading.is_cut and at < main) or not _has_kind(reading.street)
                    if not is_building and index.exact(reading.street).streets:
                        return at, reading
        return main, nearest

    def split(line: str) -> Address:
        line = " ".join(line[:_LONGEST_LINE].replace("\n", ",").split())
        if _UNIT.search(line):
            line = line if index.exact(line).streets else _UNIT.sub(",", line)
        parts = [part for part in _SEPARATOR.split(line) if part]
        if not parts:
            return Address()
        at, (street, number, rest, _) = best(parts, 0 if len(parts) == 1 else _main_part(parts))
        later = parts[at + 1 :]
        if not number and at and (alone := _ALONE.fullmatch(parts[at - 1])):
            number = alone[1]
        elif not number and later and (alone := _ALONE.fullmatch(later[0])):
            number, later = alone[1], later[1:]
        return Address(street, number, *_postcode_and_town(",".join([rest, *later])))

    return [split(line) for line in lines]


def _main_part(parts: list[str]) -> int:
    """The first part that looks like a street: it has a kind or a number, and more than that."""
    worded = [at for at, part in enumerate(parts) if not _ALONE.fullmatch(part)] or [0]
    for at in worded:
        is_numbered = any(map(str.isdecimal, _POSTCODE.sub("", parts[at])))
        if is_numbered or (_LEADING.match(parts[at]) and not at) or _has_kind(parts[at]):
            return at
    return worded[0]


def _has_kind(text: str) -> bool:
    return any(word in KINDS for word in words_of(text) if len(word) > 1)


def _before_a_town(text: str) -> Iterator[_Reading]:
    """Readings of "Main St Springfield", which has no comma to say where the street ends."""
    words = text.split()
    is_listed = [
        any(word in KINDS or word in DIRECTIONS for word in words_of(each)) for each in words
    ]
    for end in range(len(words) - 1, 1, -1):
        is_last = end == len(words) - 1
        goes_on = is_listed[end] or (is_last and not QUALIFIERS.isdisjoint(words_of(words[end])))
        if is_listed[end - 1] and not goes_on and len(words[end]) > 2 and words[end].isalpha():
            yield _Reading(" ".join(words[:end]), "", " ".join(words[end:]), is_cut=True)


def _after_divisions(text: str, number: str) -> Iterator[_Reading]:
    for found in () if text.isascii() else _DIVISION.finditer(text):
        yield _Reading(text[found.end() :], number, text[: found.end()], is_cut=True)


@lru_cache(maxsize=2**16)
def _postcode_and_town(text: str) -> tuple[str, str]:
    postcodes = _POSTCODE.findall(text)
    pieces = (piece.strip(" .-") for piece in _POSTCODE.sub(",", text).split(","))
    named = (
        " ".join(word for word in piece.split() if not re.search(r"[\d#]", word))
        for piece in pieces
    )
    towns = (town for town in named if len(town) > 2 or not town.isascii())
    return "".join(postcodes[-1:]), next(towns, "")
