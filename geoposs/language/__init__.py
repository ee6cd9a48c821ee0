"""The reader's language: gettext catalogues, and numbers and dates as the locale writes them.

A sentence is written whole, in English, where it is shown: ``say("Sold on {day}", day=...)``.
`docs/make_catalogues.py` gathers the sentences into the ``.po`` files in ``templates``. English
needs no catalogue, so Babel is imported only for the other languages.
"""

import datetime
import gettext
import io
import re
import string
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, wraps
from importlib.resources import files
from numbers import Number
from typing import TYPE_CHECKING, Any, TypeVar, cast

from geoposs.errors import InputError

if TYPE_CHECKING:
    from babel.messages import Catalog

ENGLISH = "en"
LANGUAGES = (ENGLISH, "fr", "es")

_CURRENT = ContextVar("language", default=ENGLISH)
# What varies in a stored text: a quoted name, or a number.
_VARYING = re.compile(r"(?<!\w)'[^']*'(?!\w)|(?<![\w{])\d+(?:,\d{3})*(?:\.\d+)?")

Function = TypeVar("Function", bound=Callable[..., Any])


def current() -> str:
    return _CURRENT.get()


@contextmanager
def speaking(language: str | None) -> Iterator[None]:
    """Within this block, words are in `language`. None leaves the language as it is.

    >>> with speaking("fr"):
    ...     say_count("{count} sale", "{count} sales", 2), formatted(0.25, ".1f")
    ('2 ventes', '0,2')
    """
    if language is not None and language not in LANGUAGES:
        raise InputError(f"language is one of {', '.join(LANGUAGES)}; got {language!r}.")
    token = _CURRENT.set(language or current())
    try:
        yield
    finally:
        _CURRENT.reset(token)


def in_language(function: Function) -> Function:
    """Run a function in the language of its keyword argument ``language``."""

    @wraps(function)
    def spoken(*given: Any, **options: Any) -> Any:
        with speaking(options.get("language")):
            return function(*given, **options)

    return cast(Function, spoken)


def say(message: str, /, **values: Any) -> str:
    """Translate a message, and fill it as `str.format` does, with the locale's numbers."""
    text = _translations(current()).gettext(message)
    return _Formatter().format(text, **values) if values else text


def say_count(one: str, several: str, count: int, /, **values: Any) -> str:
    """As `say`, in the plural form that suits ``{count}``."""
    text = _translations(current()).ngettext(one, several, int(count))
    return _Formatter().format(text, **{"count": formatted(count, ","), **values})


def phrase(text: str) -> str:
    """Mark a constant for the catalogues. It is `translated` where it is shown."""
    return text


def translated(text: Any) -> Any:
    """Translate a `phrase`, or an English text that a valuation stores, such as a metric's label.

    Its numbers and quoted names are carried over. A text of the user's own comes back unchanged.

    >>> with speaking("es"):
    ...     translated("more than 1,500 m from a street"), translated("Bus lanes")
    ('a más de 1.500 m de una calle', 'Bus lanes')
    """
    if current() == ENGLISH or not isinstance(text, str) or not text or "{" in text:
        return text
    message = message_of(text)
    if (found := _translations(current()).gettext(message)) == message:
        return text
    parts = (part if part[0] == "'" else _localised(part) for part in _VARYING.findall(text))
    return found.format(*parts)


def message_of(text: str) -> str:
    """The catalogues' key for a stored text, with ``{0}``, ``{1}``... for what varies in it."""
    places = iter(range(len(text)))
    return re.sub(rf"\{{\}}|{_VARYING.pattern}", lambda _: f"{{{next(places)}}}", text)


def formatted(value: Any, spec: str = "") -> str:
    """A number as `format` writes it, with the locale's separators and per cent sign."""
    return _localised(format(value, spec))


def per_cent() -> str:
    """What follows a percentage, with the space that the locale puts before it."""
    return _localised("%")


def long_date(day: datetime.date) -> str:
    if current() == ENGLISH:
        return f"{day.day} {day:%B %Y}"
    from babel.dates import format_date

    return format_date(day, "long", current())


def short_month(day: datetime.date) -> str:
    from babel.dates import format_date

    return format_date(day, "MMM y", current())


def currency_sign(currency: str) -> str:
    """English keeps the ISO code, since a dollar sign would not say whose dollar it is."""
    if current() == ENGLISH:
        return currency
    from babel.numbers import get_currency_symbol

    return get_currency_symbol(currency, current())


def after_amount(currency: str) -> str:
    """What follows an amount of money. A sign is never left alone on the next line."""
    space = " " if current() == ENGLISH else "\N{NO-BREAK SPACE}"
    return currency and space + currency_sign(currency)


def listed(words: Iterable[str]) -> str:
    *others, last = [*words] or [""]
    return say("{others} and {last}", others=", ".join(others), last=last) if others else last


@cache
def catalogue(language: str) -> "Catalog":
    from babel.messages.pofile import read_po

    with files(__name__).joinpath(f"templates/{language}.po").open("rb") as file:
        return read_po(file, language)


@cache
def _translations(language: str) -> gettext.NullTranslations:
    if language == ENGLISH:
        return gettext.NullTranslations()
    from babel.messages.mofile import write_mo

    write_mo(compiled := io.BytesIO(), catalogue(language))
    compiled.seek(0)
    return gettext.GNUTranslations(compiled)


def _localised(figure: str) -> str:
    return figure if current() == ENGLISH else figure.translate(_symbols(current()))


@cache
def _symbols(language: str) -> dict[int, str]:
    from babel import numbers

    group, decimal = numbers.get_group_symbol(language), numbers.get_decimal_symbol(language)
    sign = numbers.format_percent(0, locale=language).lstrip("0")
    return str.maketrans({",": group, ".": decimal, "%": sign})


class _Formatter(string.Formatter):
    def format_field(self, value: Any, format_spec: str) -> str:
        return (formatted if isinstance(value, Number) else format)(value, format_spec)
