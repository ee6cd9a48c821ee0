"""A street's name as a row of plain words, whatever its case, accents and punctuation."""

import re
import tomllib
import unicodedata
from collections import defaultdict
from functools import lru_cache
from importlib.resources import files

from anyascii import anyascii

Words = tuple[str, ...]

LISTS = tomllib.loads(files(__package__).joinpath("templates/words.toml").read_text("utf-8"))


def _entries(*lists: str) -> list[list[str]]:
    return [entry.split() for name in lists for entry in LISTS[name].split(",")]


def _all_of(name: str) -> frozenset[str]:
    return frozenset(word for entry in _entries(name) for word in entry)


KINDS, DIRECTIONS, QUALIFIERS, TITLES, ARTICLES = map(
    _all_of, ("kinds", "directions", "qualifiers", "titles", "articles")
)
ENDINGS = LISTS["endings"].split()
_MEANINGS: dict[str, set[str]] = defaultdict(set)
for _entry in _entries("kinds", "directions", "qualifiers", "titles"):
    for _word in _entry:
        _MEANINGS[_word].add(_entry[0])

_NUMBERS = {word: n for n, entry in enumerate(_entries("numbers"), 1) for word in entry}
_NUMBERS |= {word: 10 * n for n, entry in enumerate(_entries("tens"), 2) for word in entry}
_ROMAN_UNITS = ["", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"]
_ROMAN = {"x" * (n // 10) + _ROMAN_UNITS[n % 10]: n for n in range(1, 40)}
_CODES = {code: words for code, *words in _entries("codes")}
_DOTTED = {entry[0]: entry[1] for entry in _entries("dotted_endings")}

# Latin, Greek and Cyrillic letters are spelt in ASCII. Other scripts would lose too much by it.
_ALPHABETS = re.compile(r"[\x80-\u052f\u1e00-\u206f]+")
_APOSTROPHE = re.compile(r"(?<=\w\w)'(?=\w)|'(?=s\b)|(?<=\b[^dl\W])'")
_ELIDED = re.compile(r"\b(?:dell|dall|sant|all)'")
_DOTTED_ENDING = re.compile(rf"(?<=[a-z]{{4}})({'|'.join(_DOTTED)})\.(?!\s*[a-z]{{3}})")
_ENDING = re.compile(rf"([a-z]{{3,}}?)({'|'.join(ENDINGS)})")
_ORDINAL = re.compile(r"(?<=\d)(?:-?(?:st|nd|rd|th|er|ere|re|eme|ya|y|ro|do|ra|o)|e(?= \w\w))\b")
_SHORTENED = re.compile(r"\b(p|c|v|l|pr|b)[.-](zz?a|zz?le|le|so|go|da|k?t|r|dul)\b")
_WORD = re.compile(r"\d+[a-z]?(?![a-z])|\d+|[^\d\s\x00-/:-@\[-`{-\x7f、。・]+")


def folded(text: str) -> str:
    """In lower case and without accents."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).replace("°", "o")
        text = _ALPHABETS.sub(lambda letters: anyascii(letters[0]), text)
    return text.lower()


@lru_cache(maxsize=2**16)
def words_of(name: str) -> Words:
    """The words of a name, with numbers in digits and a kind split from the word that it ends.

    >>> words_of("Av. d'Édouard VII"), words_of("Fifth St."), words_of("Hauptstraße")
    (('av', 'd', 'edouard', '7'), ('5', 'st'), ('haupt', 'strasse'))
    """
    text = _ELIDED.sub(lambda word: "santo " if word[0] == "sant'" else "d ", folded(name))
    text = _SHORTENED.sub(r"\1\2", _APOSTROPHE.sub("", text.replace("`", "'")))
    text = _DOTTED_ENDING.sub(lambda ending: f" {_DOTTED[ending[1]]} ", text)
    words: list[str] = []
    tens = 0
    for word in _WORD.findall(_ORDINAL.sub("", text)):
        number = _NUMBERS.get(word)
        # The V of "George V" is a number, and that of "V Street" or "Avenue V" a letter.
        if word in _ROMAN and (len(word) > 1 or (words and is_distinctive(words[-1]))):
            number = _ROMAN[word]
        if number and tens and number < 10:
            words[-1] = str(tens + number)
        elif number or word.isdecimal():
            words.append(str(number or int(word[:18])))
        elif word not in KINDS and not _has_its_kind(words) and (joined := _ENDING.fullmatch(word)):
            words += joined.groups()
        else:
            words.append(word)
        tens = number if number and number >= 20 and word in _NUMBERS else 0
    return _with_one_kind(words)


def _has_its_kind(words: list[str]) -> bool:
    return len(words) > 1 and words[0] in KINDS and words[0] not in QUALIFIERS


def _with_one_kind(words: list[str]) -> Words:
    """Registers that keep the kind in a column of its own may repeat it in the name."""
    if len(words) < 2:
        return tuple(words)
    first, second = words[:2]
    if first in _CODES:
        return (*([] if second in KINDS or second in QUALIFIERS else _CODES[first]), *words[1:])
    is_repeated = first in KINDS and len(words) > 2 and meanings(first) & meanings(second)
    return tuple(words[1:] if is_repeated and len(second) > 1 and second != "st" else words)


def without_articles(words: Words) -> Words:
    """The L of "Rue de l'Abbaye" is an article, and that of "L Street" is not."""
    last = max((at for at, word in enumerate(words) if is_distinctive(word)), default=-1)
    if last < 0:
        return words
    return tuple(
        word
        for at, word in enumerate(words)
        if word not in ARTICLES or (len(word) == 1 and at > last)
    )


def is_number(word: str) -> bool:
    return word[0].isdecimal()


def is_distinctive(word: str) -> bool:
    """Whether a word can tell a street from others, as no kind, direction or article can."""
    return len(word) > 1 and not (word in KINDS or word in DIRECTIONS or word in ARTICLES)


def meanings(word: str) -> set[str]:
    """The full words that a word may stand for."""
    return _MEANINGS.get(word) or {word}
