"""One home on one page: its value and range, the reasons, the grid of sales, and a small map."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import version
from itertools import combinations
from pathlib import Path
from typing import TYPE_CHECKING, Any

import geopandas as gpd
import matplotlib as mpl
import numpy as np
import pandas as pd
import shapely
from matplotlib.axes import Axes
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.patheffects import withStroke
from matplotlib.ticker import MaxNLocator

from geoposs.data_schemas.sales import LOT
from geoposs.display.answers.comparables import grid_in_words, reconciliation
from geoposs.display.answers.drivers import home_waterfall
from geoposs.display.answers.homes import home_names
from geoposs.display.figures.frame import MUTED, Frame
from geoposs.display.figures.typesetting import families_for, lines_of
from geoposs.display.legends import GREY, INK, SIGNED_RAMP
from geoposs.display.wording import Caption, capitalised, caption_of, date_in_words, number
from geoposs.errors import GeopossWarning, InputError, LimitError, OutputError, warn
from geoposs.io.files import PathLike, check_writable, replacing
from geoposs.io.tables.columns import find
from geoposs.language import in_language, phrase, say, translated
from geoposs.sales.identifiers import door_names, parcel_column, texts_of, unit_column
from geoposs.streets.dates import Date
from geoposs.valuation.asking import level_of
from geoposs.valuation.questions.choosing import Limits
from geoposs.valuation.questions.comparables import grid
from geoposs.valuation.questions.homes import marks_at, sited_again, valued
from geoposs.valuation.questions.reasons import of_homes
from geoposs.valuation.questions.siting import sited
from geoposs.valuation.questions.sold import with_fit

if TYPE_CHECKING:
    from geoposs.valuation.valuation import Valuation

MOST_PAGES = 200
_SALES, _MOST_SALES = 5, 6
# In points: an A4 page, its margin, and the heights of the charts and of what follows the grid.
_WIDTH, _HEIGHT, _MARGIN, _CHARTS, _FOOT = 595, 842, 34, 215, 150
_INSIDE, _LEADING = _WIDTH - 2 * _MARGIN, 1.35
_MAP_REACH = 80  # points from the map's centre to its edge, at the least
_TOTALS = (phrase("Price"), phrase("Adjusted price"))


@dataclass
class _Page:
    """A figure that is filled downwards. `top` is in points from its lower edge."""

    figure: Figure
    top: float = _HEIGHT - _MARGIN

    def put(self, x: float, lines: Sequence[str], size: float, **look: Any) -> None:
        look = {"color": INK, "size": size, "parse_math": False, **look}
        for at, line in enumerate(lines):
            y = self.top - size * (1 + at * _LEADING)
            self.figure.text(x / _WIDTH, y / _HEIGHT, line, None, **look)

    def write(self, text: str, size: float = 9, most: int = 2, gap: float = 3, **look: Any) -> None:
        lines = lines_of(text, _INSIDE, most, size, look.get("weight", "normal"))
        self.put(_MARGIN, lines, size, **look)
        self.top -= len(lines) * size * _LEADING + gap

    def room(self, left: float, right: float, height: float) -> tuple[float, float, float, float]:
        """The figure's box between two shares of the width inside the margins."""
        x, width = _MARGIN + left * _INSIDE, (right - left) * _INSIDE
        return x / _WIDTH, (self.top - height) / _HEIGHT, width / _WIDTH, height / _HEIGHT


@in_language
def to_sheet(
    valuation: "Valuation",
    path: PathLike,
    homes: gpd.GeoDataFrame,
    *,
    level: float | None = None,
    date: Date | None = None,
    own_sales: bool = True,
    prepared_by: str | None = None,
    language: str | None = None,
    **limits: Any,
) -> None:
    """Print each home on a page: its value, range, reasons, five comparable sales and a map.

    A sheet shows single sales, so it is not for publication.

    Parameters
    ----------
    path
        A PDF or, for one home, a PNG or SVG.
    level, date, own_sales
        How the homes are valued, as in `homes`.
    prepared_by
        Who answers for the value. Without it, the sheet has a line to sign.
    language
        ``"en"``, which is the default, ``"fr"`` or ``"es"``.
    limits
        Those of `comparables`, or up to six ``sales`` chosen by hand.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     valuation.to_sheet(f"{folder}/home.pdf", town.sales.head(1).drop(columns="date"))
    """
    check_sheet(Path(path), len(homes))
    valuation = valuation if own_sales else with_fit(valuation)
    level, site = level_of(valuation, level), sited(valuation, homes, date)
    values = valued(valuation, site, level, own_sales=own_sales)
    if values["value"].isna().any():
        label, flag = next(values["flag"][values["value"].isna()].items())
        raise InputError(f"The home {label!r} has no value ({flag}). Correct it, or leave it out.")
    caption = caption_of(valuation.summary | {"level": level}, valuation.parameters)
    reasons, typical = of_homes(valuation, site, own_sales=own_sales)
    fitted = with_fit(valuation)
    again = site if fitted is valuation else sited_again(fitted, site, date)
    sales = grid(fitted, pd.RangeIndex(len(homes)), again, _SALES, Limits(**limits))
    sales = sales.to_crs(valuation.layout.crs)
    if (~sales["own"]).groupby("home").sum().max() > _MOST_SALES:
        raise LimitError(f"A sheet has room for {_MOST_SALES} sales. Choose fewer for each home.")
    is_guessed = fitted.register.is_guessed(marks_at(fitted, again))
    if len(sales) and "sale_id" not in sales and door_names(sales).isna().all(axis=None):
        warn(
            "The sheet cannot identify its sales, which have no address, parcel or sale_id. A "
            "stored valuation keeps addresses and parcels only if they are named, as in --store "
            "address,parcel or to_gpkg(path, sales=['address', 'parcel'])."
        )
    names, parcels = home_names(homes, values, valuation.streets), _parcels(homes)
    market = valuation.market
    traits = site.traits.filter([*market.dwellings.names, *(a.name for a in market.assessments)])
    method = _method(valuation, own_sales, is_by_hand=limits.get("sales") is not None)
    themes = _themes(valuation, caption)
    land = _land(valuation, homes, caption, level=level, date=date, own_sales=own_sales)
    signature = say(
        "Prepared by {name} with geoposs {version}.",
        name=prepared_by or "_" * 36,
        version=version("geoposs"),
    )

    def page(row: int) -> Figure:
        sheet, home = _Page(Figure((_WIDTH / 72, _HEIGHT / 72))), traits.iloc[row].to_dict()
        stated = {name: cell for name, cell in home.items() if pd.notna(cell)}
        sheet.write(names[row], 16, weight="bold")
        about = [*parcels[row], capitalised(caption.naming.home(stated))]
        sheet.write(". ".join(about), most=3, gap=8, color=MUTED)
        _value(sheet, values.iloc[row], land[row], caption)
        own = sales[sales.index.get_level_values("home") == row]
        ax = sheet.figure.add_axes(sheet.room(0, 0.6, _CHARTS))
        home_waterfall(reasons.iloc[row], typical, stated, caption, ax=ax)
        ax.xaxis.set_major_locator(MaxNLocator(2, min_n_ticks=1))
        spot = site.spots[["x", "y"]].to_numpy(float)[row]
        _map(sheet.figure.add_axes(sheet.room(0.63, 1, _CHARTS)), valuation.layout.lines, spot, own)
        sheet.top -= _CHARTS + 8
        sheet.write(caption.priced(say("Comparable sales, adjusted to this home")), weight="bold")
        _grid(sheet, own, home, caption, is_guessed=is_guessed[row])
        sheet.write(reconciliation(own, values["value"].iloc[row], caption), 8, gap=8)
        if is_guessed[row] and own["own"].any():
            guess = say("This home's unit is not known, so its own sale is a guess from its size.")
            sheet.write(guess, 7, gap=0)
        if themes:
            sheet.write(themes, 7, most=3, gap=0)
        for line in method:
            sheet.write(line, 7, gap=0)
        sheet.top -= 8
        sheet.write(signature, 8)
        sheet.write(caption.credits, 6, color=MUTED)
        return sheet.figure

    cells = [each.select_dtypes(exclude=["number", "geometry"]) for each in (traits, sales)]
    text = f"{names}{parcels}{signature}{caption}{typical}" + "".join(t.to_csv() for t in cells)
    with replacing(path) as draft, mpl.rc_context({"font.family": families_for(text)}):
        if draft.suffix.lower() != ".pdf":
            page(0).savefig(draft, dpi=150)
            return
        with PdfPages(draft) as pages:
            for row in range(len(homes)):
                pages.savefig(page(row))


def check_sheet(path: Path, homes: int) -> None:
    check_writable(path)
    if not 1 <= homes <= MOST_PAGES:
        raise LimitError(f"Sheets are printed for 1 to {MOST_PAGES} homes; got {homes:,}.")
    if path.suffix.lower() not in (".pdf", *(".png", ".svg") * (homes == 1)):
        raise OutputError(f"Cannot write {path}: sheets are a .pdf, or for one home .png or .svg.")


def _parcels(homes: pd.DataFrame) -> list[list[str]]:
    both = (texts_of(homes, column(homes)) for column in (parcel_column, unit_column))
    return [
        [
            f"{word} {text}"
            for word, text in zip((say("Parcel"), say("Unit")), row, strict=True)
            if text
        ]
        for row in zip(*both, strict=True)
    ]


def _method(valuation: "Valuation", own_sales: bool, *, is_by_hand: bool) -> list[str]:
    latest, count = valuation.market.latest, len(valuation.used_sales)
    return [
        " ".join(
            [
                say(
                    "The value is a regression's, on the traits, places and dates of "
                    "{sales:,} sales.",
                    sales=count,
                ),
                *([say("The last was on {day}.", day=date_in_words(latest))] if latest else []),
                *([] if own_sales else [say("This home's own are left out.")]),
            ]
        ),
        say("The sales above were chosen by hand.")
        if is_by_hand
        else say(
            "The sales above were chosen for being like this home, near and recent, and not "
            "for agreeing with the value."
        ),
        say(
            "Each is adjusted at the rates of that regression, as they are without the sales of "
            "either home."
        ),
    ]


def _themes(valuation: "Valuation", caption: Caption) -> str:
    """What each theme among the reasons measures."""
    return " ".join(
        say(
            '"{theme}" is what its street gains or loses against a typical one by this: {metrics}.',
            theme=capitalised(caption.theme(each["theme"])),
            metrics=", ".join(translated(m["label"]) for m in (each, *each.get("others", ()))),
        )
        for each in valuation.summary.get("themes", ())
    )


def _land(valuation: "Valuation", homes: pd.DataFrame, caption: Caption, **how: Any) -> list[str]:
    """A sentence for each home, which is empty where its land is not known."""
    if not valuation.has_land or find(homes, [LOT]) is None:
        return [""] * len(homes)
    with warnings.catch_warnings(action="ignore", category=GeopossWarning):  # given for the values
        found = valuation.land(homes, **how)
    sentences = []
    for row in found.itertuples():
        worth = say(
            "As a bare plot, its land is worth {land}, with a range from {low} to {high}.",
            land=number(row.land) + caption.unit,
            low=number(row.lower),
            high=number(row.upper),
        )
        if pd.notna(row.flag):
            worth += " " + say("Take care with the land: {flag}.", flag=translated(row.flag))
        sentences.append(worth if pd.notna(row.land) else "")
    return sentences


def _value(sheet: _Page, valued: pd.Series, land: str, caption: Caption) -> None:
    value, lower, upper = map(number, valued[["value", "lower", "upper"]])
    heading = say("Valued at {value}", value=value + caption.unit)
    if pd.notna(day := valued["date"]):
        heading = say(
            "Valued at {value} on {day}", value=value + caption.unit, day=date_in_words(day)
        )
    ends = {"level": caption.level, "low": lower, "high": upper + caption.unit}
    notes = [say("The {level} range for one sale runs from {low} to {high}.", **ends), land]
    for names in valued[["assumed"]].dropna():
        assumed = ", ".join(map(caption.naming.trait, names.split(", ")))
        notes.append(say("The usual is assumed for: {traits}.", traits=assumed))
    notes += [
        say("Take care: {flag}.", flag=translated(each)) for each in valued[["flag"]].dropna()
    ]
    sheet.write(heading, 14, weight="bold")
    sheet.write(" ".join(notes), most=4, gap=8)


def _map(ax: Axes, lines: gpd.GeoDataFrame, home: np.ndarray, sales: gpd.GeoDataFrame) -> None:
    others = sales[~sales["own"]].centroid.get_coordinates().reset_index(drop=True)
    reach = max(150, 1.25 * np.abs(others.to_numpy() - home).max(initial=0))
    box = (*(home - reach), *(home + reach))
    parts = shapely.get_parts(lines.geometry.clip_by_rect(*box).to_numpy())
    streets = [shapely.get_coordinates(part) for part in parts]
    ax.add_collection(LineCollection(streets, colors=GREY, linewidths=0.9, zorder=1))
    keys = ax.plot(*home, "o", ms=11, mfc="none", mew=2, color=SIGNED_RAMP[1])
    keys += ax.plot(*others.to_numpy().T, "o", ms=4, color=INK)
    xy, halo = others.to_numpy(), [withStroke(linewidth=2.5, foreground="white")]
    for rows in sharing_labels(xy * _MAP_REACH / reach):
        words, at = ", ".join(map(str, rows + 1)), (xy[rows, 0].mean(), xy[rows, 1].max())
        ax.annotate(
            words,
            at,
            (0, 8),
            textcoords="offset points",
            path_effects=halo,
            ha="center",
            size=8,
            weight="bold",
        )
    ax.set(xlim=box[::2], ylim=box[1::2], aspect=1)
    ax.set_axis_off()
    labelled = list(zip(keys, [say("This home"), say("Sales")], strict=True))
    Frame(ax, say("Where the sales are"), keys=labelled, metres=1)


def sharing_labels(xy: np.ndarray) -> list[np.ndarray]:
    """Groups of the dots at `xy`, in points, such that no group's label touches another group."""

    def covered(rows: np.ndarray) -> shapely.Geometry:
        x, y, half = xy[rows, 0].mean(), xy[rows, 1].max(), 6 * len(rows)
        dots = shapely.multipoints(xy[rows]).buffer(2)
        return dots | shapely.box(x - half, y + 5, x + half, y + 17)

    groups = {row: np.array([row]) for row in range(len(xy))}
    while pairs := [
        (one, other)
        for one, other in combinations(groups, 2)
        if covered(groups[one]).intersects(covered(groups[other]))
    ]:
        one, other = pairs[0]
        groups[one] = np.union1d(groups[one], groups.pop(other))
    return list(groups.values())


def _grid(
    sheet: _Page, sales: gpd.GeoDataFrame, home: dict, caption: Caption, *, is_guessed: bool
) -> None:
    """The type is as large as the room above the foot allows, and a long cell takes more lines."""
    if sales.empty:
        return
    latest_own = sales[sales["own"]].sort_values(list(sales.filter(["date", "year"]))).tail(1)
    shown = pd.concat([sales[~sales["own"]], latest_own])
    words = grid_in_words(shown, home, caption, is_guessed=is_guessed)
    rows = [["", *words], *words.reset_index().to_numpy().tolist()]
    widths = np.array([1.35, *[1] * words.shape[1]])
    widths *= _INSIDE / widths.sum()
    weights = ["bold" if row[0] in ("", *map(translated, _TOTALS)) else "normal" for row in rows]
    room = sheet.top - _MARGIN - _FOOT
    size = min(7.5, room / len(rows) / (_LEADING + 0.4))
    cells = [
        [
            lines_of(cell, width - 6, 3, size, weight)
            for cell, width in zip(row, widths, strict=True)
        ]
        for row, weight in zip(rows, weights, strict=True)
    ]
    heights = np.array([_LEADING * max(map(len, row)) + 0.4 for row in cells])
    size = min(size, room / heights.sum())
    for (name, *others), weight, height in zip(cells, weights, size * heights, strict=True):
        if weight == "bold":
            x, y, wide, high = sheet.room(0, 1, height)
            sheet.figure.add_artist(Rectangle((x, y), wide, high, color="#f1eee8", lw=0, zorder=0))
        sheet.top -= 0.2 * size
        sheet.put(_MARGIN + 2, name, size, weight=weight)
        for right, lines in zip(_MARGIN - 2 + widths.cumsum()[1:], others, strict=True):
            sheet.put(right, lines, size, weight=weight, ha="right")
        sheet.top -= height - 0.2 * size
    sheet.top -= 6
