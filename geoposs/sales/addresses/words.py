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
for _entry in _entries("kinds", "directions", "qualifiers", "titles", "nouns"):
    for _word in _entry:
        _MEANINGS[_word].add(_entry[0])

_NUMBERS = {word: n for n, entry in enumerate(_entries("numbers"), 1) for word in entry}
_NUMBERS |= {word: 10 * n for n, entry in enumerate(_entries("tens"), 2) for word in entry}
_ROMANCE = {word: n for n, entry in enumerate(_entries("romance_numbers"), 1) for word in entry}
_ROMAN_UNITS = ["", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"]
_ROMAN = {"x" * (n // 10) + _ROMAN_UNITS[n % 10]: n for n in range(1, 40)}
# What may stand between the tens and the units of a number in words.
_JOINTS: tuple[list[str], ...] = ([], ["et"], ["y"], ["e"])
_CODES = {code: words for code, *words in _entries("codes")}
_DOTTED = {entry[0]: entry[1] for entry in _entries("dotted_endings")}

# Latin, Greek and Cyrillic letters are spelt in ASCII. Other scripts would lose too much by it.
_ALPHABETS = re.compile(r"[\x80-\u052f\u1e00-\u206f]+")
# Maps often leave out the acute, the grave, the circumflex and the cedilla, so those do not count.
_ACCENTED = re.compile(r"[a-z][\u0303-\u0326\u0328-\u036f]|[øæłđ]")
_APOSTROPHE = re.compile(r"(?<=\w\w)'(?=\w)|'(?=s\b)|(?<=\b[^dl\W])'")
_ELIDED = re.compile(r"\b(?:dell|dall|sant|all)'")
_DOTTED_ENDING = re.compile(rf"(?<=[a-z]{{4}})({'|'.join(_DOTTED)})\.(?!\s*[a-z]{{3}})")
_ENDING = re.compile(rf"([a-z]{{3,}}?)({'|'.join(ENDINGS)})")
_ORDINAL = re.compile(r"(?<=\d)-?(?:st|nd|rd|th|er|ere|re|eme|ya|y|ro|do|ra|o|ste|de)\b")
_LETTERED_ORDINAL = re.compile(r"\d*[23]d|\d+[ea]")
_NUMBERED_ROADS = {
    re.compile(rf"\b(?:{first})\.? (?:{second})\b(?=\.? \d)"): word
    for word, first, second in _entries("numbered_roads")
}
_HAN = "一二三四五六七八九"
_HAN_NUMBER = re.compile(
    rf"(?<![十{_HAN}])(?:([{_HAN}]?)(十))?([{_HAN}]?)(?<=[十{_HAN}])(?=[段巷弄路街条條線]|丁目)"
)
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
    for pattern, word in _NUMBERED_ROADS.items():
        text = pattern.sub(word, text)
    text = text if text.isascii() else _HAN_NUMBER.sub(_han_in_digits, text)
    words: list[str] = []
    for word in _in_digits(_WORD.findall(_ORDINAL.sub("", text))):
        is_joined = word not in KINDS and not _has_its_kind(words) and _ENDING.fullmatch(word)
        words += is_joined.groups() if is_joined else [word]
    return _with_one_kind(words)


def _in_digits(written: list[str]) -> list[str]:
    """With each number in digits, and apart from a letter that follows it."""
    words: list[str] = []
    tens_at = -1
    for at, word in enumerate(written):
        before, after = words[-1] if words else "", written[at + 1 :]
        number = _NUMBERS.get(word) or _romance_number(word, written[0], after)
        # The V of "George V" is a number, and that of "V Street" or "Avenue V" a letter.
        if word in _ROMAN and (len(word) > 1 or is_distinctive(before)):
            number = _ROMAN[word]
        if number and number < 10 and tens_at >= 0 and words[tens_at + 1 :] in _JOINTS:
            words[tens_at:] = [str(int(words[tens_at]) + number)]
        elif number or word.isdecimal():
            words.append(str(number or int(word[:18])))
        elif is_number(word):  # "42d Street" and "2e Avenue" are ordinals, and "Calle 42D" is none
            leads = bool(after) and (not before or before in ARTICLES or after[0] in KINDS)
            words += [word[:-1], word[-1]][
                : 1 if leads and _LETTERED_ORDINAL.fullmatch(word) else 2
            ]
        else:
            words.append(word)
        if number:
            tens_at = len(words) - 1 if number % 10 == 0 and word not in _ROMAN else -1
    return words


def _romance_number(word: str, first: str, after: list[str]) -> int | None:
    is_english = first not in KINDS and not KINDS.isdisjoint(after)
    is_article = word in ARTICLES and after[:1] not in ([], ["de"])  # Rua dos Anjos
    return None if is_english or is_article else _ROMANCE.get(word)


def _han_in_digits(number: re.Match[str]) -> str:
    tens, has_tens, units = number.groups("")
    return str(10 * (_HAN.index(tens) + 1) * bool(has_tens) + (_HAN.index(units) + 1) * bool(units))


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
        if word not in ARTICLES or (len(word) == 1 and (at > last or _is_suffix(words, at)))
    )


def _is_suffix(words: Words, at: int) -> bool:
    """The D of "Calle 26 D Bis"."""
    return at == 2 and words[0] in KINDS and is_number(words[1]) and words[3] in QUALIFIERS


def accents_of(name: str) -> frozenset[str]:
    """The marked letters of a name's own words, which tell Bärweg from Barweg."""
    own = (word for word in name.casefold().split() if folded(word) not in _MEANINGS)
    return frozenset(_ACCENTED.findall(unicodedata.normalize("NFD", " ".join(own))))


def is_number(word: str) -> bool:
    return word[0].isdecimal()


def is_distinctive(word: str) -> bool:
    """Whether a word can tell a street from others, as no kind, direction or article can."""
    return len(word) > 1 and not (word in KINDS or word in DIRECTIONS or word in ARTICLES)


def meanings(word: str) -> set[str]:
    """The full words that a word may stand for."""
    return _MEANINGS.get(word) or {word}
