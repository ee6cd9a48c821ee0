"""Legends: the colours, and how a column is cut into entries."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import pairwise

import numpy as np
import pandas as pd

from geoposs.display.wording import between, capitalised, number
from geoposs.language import say, translated
from geoposs.streets.frontage import is_fronted

# Both ramps darken steadily, so their order survives colour blindness and grey print.
VALUE_RAMP = ["#f6c945", "#f79b3e", "#ea6c51", "#c9446f", "#972b8c", "#5c1d96", "#1d1160"]
UNCERTAINTY_RAMP = ["#a5dbb7", "#5fbfb8", "#3295b7", "#2663a0", "#1c2f6b"]
# Cheaper is blue and dearer is red, wherever something has a sign.
SIGNED_RAMP = ["#1b5a9e", "#4f97c7", "#a3cae2", "#d6d3ce", "#f2b396", "#d9694f", "#a81c2e"]
_FALLS = ["#b3d5e8", "#8bbcdb", "#62a2cd", "#3f86bd", "#2568a9", "#164a87", "#0c2f5e"]
_RISES = ["#f6c4a8", "#efa383", "#e37f60", "#d25a46", "#b83436", "#911627", "#620a1c"]
# Okabe and Ito's palette, less its yellow and black.
CATEGORY_COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"]
# A dark and a light shade of each hue, for categories that have a sign.
PAIRS = [
    ("#0b6e4f", "#7fd1ae"),
    ("#b8480a", "#f7b267"),
    ("#14508f", "#86bce8"),
    ("#6a2c91", "#c9a5e0"),
    ("#b0134e", "#f5a3c0"),
    ("#5c4a12", "#d9cb5a"),
]
GREY, FAINT, INK = "#b4b1ac", "#dedbd6", "#23212b"
_STEPS = np.array([1, 2, 3, 4, 5, 10])
NO_HOMES_COLOUR = "#d3d8d2"


@dataclass(frozen=True)
class Legend:
    """A legend for one column, or for a `formula` of several that pandas and QGIS both read.

    Its entries are the ranges between `bounds`, each with its upper end, or else `categories`.
    The next entry takes every other row. If it is `masked`, a last one takes the rows that are not
    ``fronted``, whatever their value. `note` goes beneath the title.

    Ranges can be cut again by `with_breaks`. Their colours come from `ramp`, or from the signed one
    if there is none, and `pattern` goes before and after their numbers.
    """

    name: str
    title: str
    fields: tuple[str, ...]
    labels: list[str]
    colours: list[str]
    bounds: list[float] = field(default_factory=list)
    categories: list[str] = field(default_factory=list)
    formula: str = ""
    note: str = ""
    masked: bool = False
    ramp: list[str] = field(default_factory=list)
    pattern: tuple[str, str] = ("", "")

    @property
    def quiet(self) -> list[bool]:
        """Which entries are background, to draw thin and beneath the others."""
        return [colour in (GREY, FAINT, NO_HOMES_COLOUR) for colour in self.colours]

    @property
    def other(self) -> int:
        """The entry for rows that no range or category holds."""
        return len(self.labels) - 1 - self.masked

    def entries(self, frame: pd.DataFrame) -> np.ndarray:
        """Each row's place in the legend."""
        found = np.full(len(frame), self.other)
        if self.bounds:
            values = numbers(frame, self.fields, self.formula)
            found = np.where(np.isfinite(values), np.searchsorted(self.bounds[1:-1], values), found)
        elif self.categories:
            known = pd.Index(self.categories).get_indexer(_texts(frame[self.fields[0]]))
            found = np.where(known < 0, found, known)
        return np.where(is_fronted(frame), found, self.other + 1) if self.masked else found


def masked(legend: Legend, frame: pd.DataFrame) -> Legend:
    """The legend with its entry for segments without homes, if the frame has any."""
    if is_fronted(frame).all():
        return legend
    labels, colours = [*legend.labels, say("No homes")], [*legend.colours, NO_HOMES_COLOUR]
    return replace(legend, labels=labels, colours=colours, masked=True)


def graduated(
    legend: Legend,
    frame: pd.DataFrame,
    ramp: list[str],
    pattern: tuple[str, str] = ("", ""),
    *,
    mask: bool = True,
) -> Legend:
    """Ranges that hold about as many rows each. `pattern` goes before and after their numbers."""
    values = known_values(legend, frame, mask)
    classes = min(len(ramp), max(len(values), 2))
    quantiles = np.unique(np.quantile(values, np.linspace(0, 1, classes + 1)[1:-1]))
    for digits in range(2, 10):
        breaks = sorted({float(f"{quantile:.{digits}g}") for quantile in quantiles})
        if len(breaks) >= len(quantiles) - 2 * (digits > 2):
            break
    breaks = [value for value in breaks if values.min() <= value < values.max()]
    before, after = pattern
    texts = [f"{before}{number(value, digits)}" for value in breaks]
    labels = _range_labels(texts, after) if breaks else [f"{before}{number(values.max())}{after}"]
    legend = replace(legend, ramp=ramp, pattern=pattern)
    legend = _ranged(legend, values, breaks, labels, spread(ramp, len(labels)))
    return masked(legend, frame) if mask else legend


def signed(legend: Legend, frame: pd.DataFrame, unit: str) -> Legend:
    """Ranges of one round width: blue below zero and red above it, darker away from it."""
    values = known_values(legend, frame, mask=True)
    low, high = np.quantile(values, [0.02, 0.98])
    finest = max((high - low) / 6, np.abs(values).max() / 200, 1e-6)
    step = next(s for s in _STEPS * 10 ** np.floor(np.log10(finest)) if s >= finest)
    multiples = np.arange(np.floor(low / step) + 1, np.ceil(high / step)) * step
    zero = [0.0] if values.min() < 0 < values.max() else []  # no fall may look like a rise
    breaks = sorted({*zero, *(float(f"{each:.6g}") + 0.0 for each in multiples)})
    least, most = (with_sign(end, 2) for end in (values.min(), values.max()))
    whole = least if least == most else between(least, most)
    labels = signed_labels(breaks, unit) if breaks else [f"{whole}{unit}"]
    falls = sum(top <= 0 for top in [*breaks, values.max()])
    rises = len(labels) - falls
    depth = max(falls, rises, 2)
    colours = [*spread(_FALLS, depth)[:falls][::-1], *spread(_RISES, depth)[:rises]]
    legend = replace(legend, pattern=("", unit))
    return masked(_ranged(legend, values, breaks, labels, colours), frame)


def with_breaks(legend: Legend, breaks: Sequence[float], form: str | None = None) -> Legend:
    """A legend of ranges with these bounds between them, and colours that depend on them alone.

    `form` writes each number, as in ``"{:.0f}"``.
    """
    breaks, (before, after) = sorted(set(breaks)), legend.pattern
    count, rest = len(breaks) + 1, len(legend.bounds) - 1
    digits = next((n for n in range(3, 12) if len({number(b, n) for b in breaks}) == count - 1), 12)
    write = partial(number if legend.ramp else with_sign, digits=digits)
    texts = [before + (write(each) if form is None else form.format(each)) for each in breaks]
    if legend.ramp:
        labels, colours = _range_labels(texts, after), _blended(legend.ramp, count)
    else:
        falls = sum(top <= 0 for top in breaks)
        is_across = 0 not in breaks and 0 < falls < len(breaks)  # one range holds zero
        rises = count - falls - is_across
        down, up = (_blended(ramp, max(falls, rises, 2)) for ramp in (_FALLS, _RISES))
        labels = _range_labels(texts, after, is_signed=True)
        colours = [*down[:falls][::-1], *[SIGNED_RAMP[3]] * is_across, *up[:rises]]
    labels, colours = labels + legend.labels[rest:], colours + legend.colours[rest:]
    return replace(legend, labels=labels, colours=colours, bounds=[-np.inf, *breaks, np.inf])


def _blended(ramp: list[str], count: int) -> list[str]:
    channels = np.array([[*bytes.fromhex(colour[1:])] for colour in ramp]).T
    places = np.linspace(0, len(ramp) - 1, count)
    found = np.transpose([np.interp(places, range(len(ramp)), each) for each in channels])
    return ["#" + bytes(each.round().astype(np.uint8)).hex() for each in found]


def categorical(legend: Legend, entries: Mapping[str, tuple[str, str]], other: str) -> Legend:
    """`entries` gives each category's label and colour, and `other` labels the rest."""
    labels, colours = zip(*entries.values(), (other, FAINT), strict=True)
    return replace(legend, labels=[*labels], colours=[*colours], categories=[*entries])


def in_words(entries: Mapping[str, tuple[str, str]]) -> dict[str, tuple[str, str]]:
    """Entries whose labels are phrases, in the reader's language."""
    return {key: (capitalised(translated(text)), colour) for key, (text, colour) in entries.items()}


def commonest(values: pd.Series) -> dict[str, str]:
    """A colour for each of the most frequent values."""
    found = _texts(values).value_counts().index
    return dict(zip(found, CATEGORY_COLOURS, strict=False))


def blank(name: str, title: str, *fields: str, formula: str = "", note: str = "") -> Legend:
    """A legend that is yet to get its entries."""
    return Legend(name, title, fields, [], [], formula=formula, note=note)


def with_sign(value: float, digits: int = 3) -> str:
    return ("+" if value > 0 else "\N{MINUS SIGN}" * bool(value < 0)) + number(abs(value), digits)


def signed_labels(breaks: list[float], unit: str) -> list[str]:
    """A fall of "up to" a negative number would read as a smaller fall."""
    return _range_labels([with_sign(each, 6) for each in breaks], unit, is_signed=True)


def _range_labels(breaks: list[str], unit: str, *, is_signed: bool = False) -> list[str]:
    inner = [between(low, high + unit) for low, high in pairwise(breaks)]
    first, last = breaks[0] + unit, breaks[-1] + unit
    if is_signed:
        return [say("Below {end}", end=first), *inner, say("Above {end}", end=last)]
    return [say("Up to {end}", end=first), *inner, say("Over {end}", end=last)]


def spread(ramp: list[str], count: int) -> list[str]:
    return [ramp[round(position)] for position in np.linspace(0, len(ramp) - 1, count)]


def numbers(frame: pd.DataFrame, fields: tuple[str, ...], formula: str = "") -> np.ndarray:
    columns = {name: frame[name].to_numpy(float, na_value=np.nan) for name in fields}
    with np.errstate(all="ignore"):
        return pd.eval(formula, resolvers=[columns]) if formula else columns[fields[0]]


def has_numbers(frame: pd.DataFrame, *names: Hashable) -> bool:
    """Whether each of these columns is there, and holds a number."""
    return all(
        name in frame
        and (values := frame[name]).dtype.kind in "iuf"
        and np.isfinite(values.to_numpy(float, na_value=np.nan)).any()
        for name in names
    )


def known_values(legend: Legend, frame: pd.DataFrame, mask: bool) -> np.ndarray:
    """The values that the ranges are cut from."""
    values = numbers(frame, legend.fields, legend.formula)
    values = values[np.isfinite(values) & (is_fronted(frame) | (not mask))]
    return values if len(values) else np.zeros(1)


def _ranged(
    legend: Legend, values: np.ndarray, breaks: list[float], labels: list[str], colours: list[str]
) -> Legend:
    bounds = [float(np.floor(values.min())) - 1, *breaks, float(np.ceil(values.max())) + 1]
    return replace(
        legend, labels=[*labels, say("Unknown")], colours=[*colours, FAINT], bounds=bounds
    )


def _texts(values: pd.Series) -> pd.Series:
    return values.astype(object).map(str, na_action="ignore")
