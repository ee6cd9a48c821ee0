"""The names of months and quarters in any language, as Babel knows them."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache

import pandas as pd

_MONTHS = "january february march april may june july august september october november december"
_DAYS = "monday tuesday wednesday thursday friday saturday sunday"
_ENGLISH = {
    *(name[:end] for name in f"{_MONTHS} {_DAYS}".split() for end in (3, 4, None)),
    *("st", "nd", "rd", "th", "q", "t", "date", "of", *"年月日년월일"),
}
# Any run of signs but digits and punctuation, since many scripts write their vowels as marks.
_WORD = re.compile(r"[^\s\d!-/:-@\[-`{-~]+")
_YEAR = re.compile(r"(?<!\d)((?:18|19|20)\d\d)(?!\d)[年년]?")
# With more words than this, a column is not one of dates.
_MOST_WORDS = 100


def in_english(texts: pd.Series) -> pd.Series:
    """Rewrite "19 maj 2021" as "19 may 2021", and "2020年第4四半期" as "2020q4".

    The languages that know most of the column's words are asked, and must agree. A text with other
    words keeps only its year, since its numbers may count weeks, halves or anything else.
    """
    worded = texts[texts.str.contains(r"[^\d\s/.,:-]")].dropna()
    words = {word for text in worded for word in _WORD.findall(text)}
    if words <= _ENGLISH:
        return texts
    dated = worded[worded.str.contains(r"\d")]
    months, quarters = {}, {}
    if len(dated) and len(words) <= _MOST_WORDS:
        months = _agreed(map(_plain, words), "months")
        quarters = _agreed((_gist(text) for text in dated), "quarters")

    def rewritten(text: str) -> str:
        found, year = _WORD.findall(text), _YEAR.search(text)
        if year and _gist(text) in quarters:
            return f"{year[1]}q{quarters[_gist(text)]}"
        if len(named := [word for word in found if _plain(word) in months]) == 1:
            name = _MONTHS.split()[months[_plain(named[0])] - 1]
            return _WORD.sub(lambda word: f" {name} " if word[0] == named[0] else " ", text)
        if _ENGLISH.issuperset(found) or not year:
            return text
        is_whole = len(re.findall(r"\d+", text)) == 3 and not named
        return _WORD.sub(" ", text) if is_whole else f"{year[1]} ?"

    return texts.mask(texts.index.isin(dated.index), dated.map(rewritten).astype(texts.dtype))


def _agreed(words: Iterable[str], kind: str) -> dict[str, int]:
    wanted = set(words)
    readings = [{word: names[word] for word in wanted & names.keys()} for names in _names()[kind]]
    most = max(map(len, readings))
    meanings: dict[str, set[int]] = {}
    for reading in readings:
        for word, number in reading.items() if len(reading) == most else ():
            meanings.setdefault(word, set()).add(number)
    return {word: numbers.pop() for word, numbers in meanings.items() if len(numbers) == 1}


@cache
def _names() -> dict[str, list[dict[str, int]]]:
    """For each language that is official in some country, the number that each name stands for."""
    from babel import Locale, localedata
    from babel.core import get_global

    official = {
        language
        for languages in get_global("territory_languages").values()
        for language, facts in languages.items()
        if facts["official_status"] in ("official", "de_facto_official")
    }
    locales = [Locale.parse(name) for name in sorted(official | {"ca"}) if localedata.exists(name)]
    return {
        kind: [
            {
                spelling(unicodedata.normalize("NFKC", name).lower()): number
                for context in ("format", "stand-alone")
                for width in ("wide", "abbreviated")
                for number, name in getattr(locale, kind)[context][width].items()
                if _WORD.search(name) and (kind == "quarters" or not re.search(r"\d", name))
            }
            for locale in locales
        ]
        for kind, spelling in (("months", _last_word), ("quarters", _gist))
    }


def _plain(word: str) -> str:
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", word))


def _last_word(name: str) -> str:
    """Catalan's "de maig" is known by "maig"."""
    return _plain(_WORD.findall(name)[-1])


def _gist(text: str) -> str:
    """A quarter's number and its longest word: "4th quarter" and "Quarter 4 of 2020" are alike."""
    rest = _YEAR.sub(" ", text).translate(str.maketrans("一二三", "123")).replace("第四", "第4")
    rest = re.sub(r"\b(iv|i{1,3})\b", lambda n: str(4 if n[1] == "iv" else len(n[1])), rest)
    return "".join(re.findall(r"\d", rest)) + _plain(
        max(_WORD.findall(rest)[::-1], key=len, default="")
    )
