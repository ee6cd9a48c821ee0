"""Finding the street that a written name means, or saying that none can be told."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from itertools import chain, product
from typing import NamedTuple

from rapidfuzz import fuzz, process
from rapidfuzz.distance import OSA, LCSseq

from geoposs.sales.addresses.words import (
    ARTICLES,
    DIRECTIONS,
    ENDINGS,
    KINDS,
    QUALIFIERS,
    TITLES,
    Words,
    accents_of,
    is_distinctive,
    is_number,
    meanings,
    without_articles,
    words_of,
)

# How far a written name is from a street's, by the kind of difference. Only their order matters,
# and which of them may come together: the sum stays within `_FURTHEST`.
SAME, _ARTICLES, _LETTER, _SPACES, _ORDER = 0, 1, 2, 3, 4
_SHORTENED, _SLIP, _NO_KIND, _NO_TITLE, _NO_WORD, _OTHER_KIND = 10, 20, 21, 22, 30, 40
_FURTHEST = 52
#: From here on a match is only near, and wants the rest of the address to agree with it.
NEAR = _SHORTENED
# A word needs so many letters to be known in spite of one slip, and of two.
_LETTERS_FOR_SLIPS = (5, 9)
# Registers cut names off at a fixed width, which is never less than this.
_CUT_OFF_LETTERS = 18
_MOST_WORDS, _MOST_ALTERNATIVES = 12, 4
# Vowels have been left out where consonants meet that begin or end no word together.
_UNSPEAKABLE = re.compile(r"^[bcdfghjlmnpqrtvwxz][bcdfgkmnpqtvwxz]|[^aeiouy]{2}[bcdfgjlmnpqrvwx]$")
_SPELT_UMLAUT = re.compile(r"(?<=[aou])e|(?<=a)a")


class Match(NamedTuple):
    """The streets that a name may mean, as positions in `NameIndex.names`, and how well."""

    streets: tuple[int, ...] = ()
    cost: int = _FURTHEST + 1

    @property
    def may_be_another(self) -> bool:
        """Whether the two names differ as those of two streets might: by a whole word."""
        return self.cost >= _NO_WORD

    @property
    def is_a_guess(self) -> bool:
        """Whether only a point nearby could confirm it, as Mill Close for Mill Road."""
        return self.cost >= _OTHER_KIND


class NameIndex:
    """The names of a map's streets. Two are one street only if one is the other abbreviated."""

    def __init__(self, names: Iterable[str]) -> None:
        self.names: list[str] = []
        self._words: list[Words] = []
        self._by_key: dict[tuple[int, Words], list[int]] = defaultdict(list)
        self._by_word: dict[str, list[int]] = defaultdict(list)
        self._numbered: set[Words] = set()
        self._exact: dict[str, Match] = {}
        self._near: dict[str, Match] = {}
        # The longest spelling is added first, and becomes the name of its variants.
        for name in sorted(set(names), key=lambda name: (-len(name), name)):
            if words_of(name):
                found = self._look_up(name)
                same = self._accented_like(name, found.streets) if found.cost == SAME else ()
                self._exact[name] = Match(same if len(same) == 1 else (self._add(name),), SAME)

    def _add(self, name: str) -> int:
        street, words = len(self.names), words_of(name)
        self.names.append(name)
        self._words.append(plain := without_articles(words))
        for key in _keys(words):
            self._by_key[key].append(street)
        for word in set(plain):
            self._by_word[word].append(street)
        if is_number(words[-1]):
            self._numbered.update(_readings(words[:-1], letters=False))
        return street

    def exact(self, name: str) -> Match:
        """The streets of this name, in any case, accents, usual abbreviations and word order."""
        if name not in self._exact:
            streets, cost = self._look_up(name)
            if len(streets) > 1 and accents_of(name):
                streets = self._accented_like(name, streets) or streets
            self._exact[name] = Match(streets, cost)
        return self._exact[name]

    def match(self, name: str) -> Match:
        """The streets of this name, or else of the one name that is nearest to it."""
        if (found := self.exact(name)).streets:
            return found
        if name not in self._near:
            self._near[name] = self._nearest(name)
        return self._near[name]

    def is_numbered(self, name: str) -> bool:
        """Whether streets go by this name and a number, as Tampines Central 1 does."""
        return not self._numbered.isdisjoint(_readings(words_of(name), letters=False))

    def suggestions(self, name: str, count: int = 3) -> list[str]:
        """The names most like this one, for a person to choose from."""
        words = without_articles(words_of(name))
        alike = process.extract(_gist(words), self._gists, limit=4 * count, score_cutoff=65)
        ranked = sorted(
            (-score - fuzz.token_sort_ratio(" ".join(words), " ".join(self._words[at])), at)
            for _, score, at in alike
        )
        return [self.names[at] for _, at in ranked[:count]]

    @cached_property
    def _gists(self) -> list[str]:
        return [_gist(words) for words in self._words]

    @cached_property
    def _words_by_initial(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for word in self._by_word:
            found[word[0]].append(word)
        return found

    def _look_up(self, name: str) -> Match:
        words = words_of(name)
        if not all(number in self._by_word for number in _numbers(words)):
            return Match()
        for cost, key in _keys(words):
            streets = tuple(dict.fromkeys(self._by_key.get((cost, key), ())))
            if cost > _ARTICLES:
                plain = without_articles(words)
                streets = tuple(each for each in streets if _is_in_order(plain, self._words[each]))
            if streets:
                known = (words_of(self.names[each]) for each in streets)
                differs = cost > SAME and all(_has_other_articles(words, each) for each in known)
                return Match(streets, NEAR if differs else cost)
        return Match()

    def _accented_like(self, name: str, streets: tuple[int, ...]) -> tuple[int, ...]:
        return tuple(each for each in streets if accents_of(self.names[each]) == accents_of(name))

    def _nearest(self, name: str) -> Match:
        words = without_articles(tuple(chain(*map(_with_ending_mended, words_of(name)))))
        if len(words) > _MOST_WORDS:
            return Match()
        costs = {
            street: self._cost(words, self._words[street], len(name) >= _CUT_OFF_LETTERS)
            for street in self._candidates(words)
            if _is_in_order(words, self._words[street])
        }
        least = min(costs.values(), default=_FURTHEST + 1)
        best = sorted(street for street, cost in costs.items() if cost == least)
        # "Acacia" may match both Acacia Road and Acacia Close. "Acacia Way" matches neither.
        is_vague = len(best) <= _MOST_ALTERNATIVES and least in (_NO_KIND, _NO_TITLE)
        if least > _FURTHEST or (len(best) > 1 and not is_vague):
            return Match()
        return Match(tuple(best), max(least, NEAR))

    def _candidates(self, words: Words) -> set[int]:
        """The streets that have this name's numbers, and one of its own words or nearly so."""
        own = [word for word in words if is_distinctive(word) and word not in QUALIFIERS]
        numbers = _numbers(words)
        if numbers:
            rarest = min((self._by_word.get(number, []) for number in numbers), key=len)
            return {street for street in rarest if _numbers(self._words[street]) == numbers}
        found: set[int] = set()
        for word in own or [word for word in words if word not in KINDS] or words:
            choices = self._words_by_initial.get(word[0], [])
            # The words that have all its letters in their order, but for those that slipped.
            fewest = len(word) - _slips_allowed(word + " ")
            alike = process.extract(
                word, choices, scorer=LCSseq.similarity, score_cutoff=fewest, limit=None
            )
            for other, _, _ in alike:
                if OSA.distance(word, other) <= 2 or _is_skeleton(word, other):
                    found.update(self._by_word[other])
        return {street for street in found if not _numbers(self._words[street])}

    def _cost(self, written: Words, known: Words, is_long: bool) -> int:
        """Pair the words of two names, and price what is left over on either side."""
        extra, missing, shared = [], list(known), []
        for word in written:
            twins = [other for other in missing if meanings(word) & meanings(other)]
            if twins:
                shared.append(word if word in twins else twins[0])
                missing.remove(shared[-1])
            else:
                extra.append(word)
        is_anchored = any(_is_name(word) and len(word) > 2 for word in shared)
        cost = 0
        for word in list(extra):
            may_be_cut = is_long and word == written[-1]
            is_real = word in self._by_word and len(word) > 1
            prices = [_price(word, other, is_anchored, is_real, may_be_cut) for other in missing]
            if min(prices, default=_FURTHEST) < _FURTHEST:
                cost += min(prices)
                shared.append(missing.pop(prices.index(min(prices))))
                extra.remove(word)
        if not any(map(is_distinctive, shared)) and not set(shared) - KINDS - DIRECTIONS:
            return _FURTHEST + 1
        return cost + _leftovers(extra, missing, shared, written, known)


def _is_in_order(written: Words, known: Words) -> bool:
    """Words may change places, but North 200 East is not East 200 North."""
    for listed in (DIRECTIONS, KINDS):
        one, other = ([meanings(w) for w in name if w in listed] for name in (written, known))
        if len(one) == len(other) == 2 and not one[0] & other[0] and one[0] & other[1]:
            return False
    return len({_direction_as_name(written), _direction_as_name(known)} - {None}) < 2


def _direction_as_name(words: Words) -> tuple[bool, bool] | None:
    """Of South Avenue or Avenue S: whether the kind comes first, and the name is a letter."""
    others = [at for at, word in enumerate(words) if word not in DIRECTIONS]
    if len(words) < 2 or len(others) != 1 or words[others[0]] not in KINDS:
        return None
    return others == [0], len(words[abs(others[0] - 1)]) == 1


def _has_other_articles(written: Words, known: Words) -> bool:
    """Im Winkel for Am Winkel. An article that is only left out is no other."""
    one, other = ({word[:2] for word in ARTICLES.intersection(name)} for name in (written, known))
    return bool(one - other and other - one) and not {"d", "de"} <= one ^ other


def _price(word: str, other: str, is_anchored: bool, is_real: bool, may_be_cut: bool) -> int:
    """The cost of reading `word` as `other`.

    An anchored name has another word that agrees. A real word is one that the map has too.
    """
    short, long = sorted((word, other), key=len)
    if word[0] != other[0] or is_number(word) or (_is_listed(word) and _is_listed(other)):
        return _FURTHEST
    slips, is_plural = OSA.distance(word, other), long == short + "s"
    if (
        len(short) > 3
        and slips <= _slips_allowed(long)
        and (is_anchored or is_plural or not is_real)
    ):
        return _SLIP + slips - 1
    if is_anchored and len(short) == 1 and not _is_listed(long):
        return _SHORTENED
    if is_real or _is_listed(word) or not word.isascii():
        return _FURTHEST
    is_short = LCSseq.similarity(word, other) == len(word) and (is_anchored or may_be_cut)
    return _SHORTENED if is_short or _is_skeleton(word, other) else _FURTHEST


def _is_skeleton(word: str, other: str) -> bool:
    """ "Cwealth" and "Elmwd" are short for longer words. "Elm" is a word of its own."""
    has_ends = len(word) > 3 and word[-1] == other[-1] and not other.startswith(word)
    is_no_word = _UNSPEAKABLE.search(word) is not None
    return has_ends and is_no_word and LCSseq.similarity(word, other) == len(word)


def _with_ending_mended(word: str) -> Words:
    """ "Hauptstrase" as "haupt" and "strasse"."""
    for ending in (ending for ending in ENDINGS if len(word) - 2 > len(ending) > 5):
        for size in (len(ending), len(ending) - 1, len(ending) + 1):
            if word[-size] == ending[0] and OSA.distance(word[-size:], ending) == 1:
                return word[:-size], ending
    return (word,)


def _leftovers(
    extra: list[str], missing: list[str], shared: list[str], written: Words, known: Words
) -> int:
    """The cost of the words that only the written name has, and that only the street's has."""
    cost, kinds = 0, []
    for words, name, other in ((extra, written, missing), (missing, known, extra)):
        kind = [word for word in words if word in KINDS and word in (name[0], name[-1])][:1]
        kinds.append(bool(kind))
        for word in (word for word in words if word not in kind):
            after = name[name.index(word) + 1 :]
            leads = any(_is_name(later) and later not in words for later in after)
            is_direction = word in DIRECTIONS and DIRECTIONS.isdisjoint(other) and len(words) == 1
            is_title = leads and (word in TITLES or (len(word) == 1 and not other))
            if is_direction or is_title:
                cost += _NO_TITLE
            # Where the kind comes first, as in "Rue Jules Gilly", people leave out the first name.
            elif (
                leads
                and name[0] in KINDS
                and not _is_listed(word)
                and not any(map(_is_name, other))
            ):
                cost += _NO_WORD if cost < _NO_WORD or words is extra else _SHORTENED
            else:
                return _FURTHEST + 1
    if all(kinds):
        return cost + _OTHER_KIND
    if kinds[0] and written[0] in extra and known[0] in KINDS:  # Avenue Corniche Fleurie
        return cost + _NO_WORD
    # "Park Avenue Mews" is not Park Avenue, though "Acacia" may be Acacia Road.
    return cost + any(kinds) * (_NO_KIND if KINDS.isdisjoint(shared) else _OTHER_KIND)


def _keys(words: Words) -> Iterable[tuple[int, Words]]:
    """The forms under which a name is looked up, the most faithful first."""
    if not 0 < len(words) <= _MOST_WORDS:
        return
    plain = without_articles(words)
    yield from ((SAME, key) for key in _readings(words, letters=False))
    yield from ((_ARTICLES, key) for key in _readings(plain, letters=False))
    readings = _readings(plain, letters=True)
    yield from ((_LETTER, key) for key in readings)
    numbers = _numbers(words)
    for key in dict.fromkeys(readings + _readings(words, letters=True)):
        yield _SPACES, (_SPELT_UMLAUT.sub("", "".join(key)), *numbers)
    if len(numbers) < 2:
        yield from ((_ORDER, tuple(sorted(key))) for key in readings)


def _readings(words: Words, *, letters: bool) -> list[Words]:
    """A name with its abbreviations spelt out in every way. A letter may be the name itself."""
    choices = [sorted(meanings(word)) if letters or len(word) > 1 else [word] for word in words]
    return [reading for reading, _ in zip(product(*choices), range(32), strict=False)]


def _numbers(words: Words) -> Words:
    return tuple(filter(is_number, words))


def _is_listed(word: str) -> bool:
    return len(word) > 1 and (word in KINDS or word in DIRECTIONS or word in QUALIFIERS)


def _is_name(word: str) -> bool:
    return is_distinctive(word) and not (word in QUALIFIERS or word in TITLES or is_number(word))


def _slips_allowed(word: str) -> int:
    """None in Chinese, Japanese or Korean, where each character is a syllable or a word."""
    return sum(len(word) >= least for least in _LETTERS_FOR_SLIPS) * (word[0] < "\u2e80")


def _gist(words: Words) -> str:
    return " ".join(word for word in words if word not in KINDS) or " ".join(words)
