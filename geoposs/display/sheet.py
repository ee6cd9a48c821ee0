"""One home on one page: its value and range, the reasons, the grid of sales, and a small map."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from matplotlib.axes import Axes
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure

from geoposs.display.answers.comparables import grid_in_words
from geoposs.display.answers.drivers import home_waterfall
from geoposs.display.answers.homes import home_names
from geoposs.display.figures.frame import MUTED, Frame, literal, shortened
from geoposs.display.legends import GREY, INK, SIGNED_RAMP
from geoposs.display.wording import Caption, capitalised, caption_of, date_in_words, number
from geoposs.errors import InputError, LimitError, OutputError
from geoposs.io.files import PathLike, check_writable, replacing
from geoposs.streets.dates import Date
from geoposs.valuation.asking import level_of
from geoposs.valuation.questions.comparables import grid
from geoposs.valuation.questions.homes import sited, valued
from geoposs.valuation.questions.reasons import of_homes

if TYPE_CHECKING:
    from geoposs.valuation.valuation import Valuation

MOST_PAGES = 200
_A4, _SALES = (8.27, 11.69), 5
_TOTALS = ("Price", "Adjusted price")


def to_sheet(
    valuation: "Valuation",
    path: PathLike,
    homes: gpd.GeoDataFrame,
    *,
    level: float | None = None,
    date: Date | None = None,
    **limits: Any,
) -> None:
    """Print each home on a page: its value, range, reasons, five comparable sales and a map.

    `path` is a PDF or, for one home, a PNG or SVG. `limits` are those of `comparables`. A sheet
    shows single sales, so it is not for publication.

    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     valuation.to_sheet(f"{folder}/home.pdf", town.sales.head(1).drop(columns="date"))
    """
    check_sheet(Path(path), len(homes))
    level, site = level_of(valuation, level), sited(valuation, homes, date)
    values = valued(valuation, site, level, own_sales=True)
    if values["value"].isna().any():
        label, flag = next(values["flag"][values["value"].isna()].items())
        raise InputError(f"The home {label!r} has no value ({flag}). Correct it, or leave it out.")
    caption = caption_of(valuation.summary | {"level": level}, valuation.parameters)
    reasons, names = of_homes(valuation, site), home_names(homes, values, valuation.streets)
    sales = grid(valuation, pd.RangeIndex(len(homes)), site, _SALES, **limits)
    sales = sales.to_crs(valuation.layout.crs)

    def page(row: int) -> Figure:
        figure = Figure(_A4)
        traits = site.traits.iloc[row].filter(valuation.market.dwellings.names).dropna().to_dict()
        _heading(figure, names[row], traits, values.iloc[row], caption)
        ax = figure.add_axes((0.06, 0.545, 0.53, 0.29))
        home_waterfall(reasons.iloc[row], traits, caption, ax=ax)
        own = sales[sales.index.get_level_values("home") == row]
        spot = site.spots[["x", "y"]].to_numpy(float)[row]
        _map(figure.add_axes((0.61, 0.545, 0.33, 0.29)), valuation.layout.lines, spot, own)
        _grid(figure.add_axes((0.06, 0.075, 0.88, 0.43)), own, traits, caption)
        figure.text(0.06, 0.035, literal(caption.credits), size=6.5, color=MUTED, wrap=True)
        return figure

    with replacing(path) as draft:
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


def _heading(figure: Figure, name: str, traits: dict, valued: pd.Series, caption: Caption) -> None:
    value, lower, upper = map(number, valued[["value", "lower", "upper"]])
    day = "" if pd.isna(valued["date"]) else f" on {date_in_words(valued['date'])}"
    notes = [f"The {caption.range} for one sale runs from {lower} to {upper}{caption.unit}."]
    notes += [f"The usual is assumed for: {each}." for each in valued[["assumed"]].dropna()]
    notes += [f"Take care: {each}." for each in valued[["flag"]].dropna()]
    for top, text, look in (
        (0.965, shortened(name, 50), {"size": 17, "weight": "bold"}),
        (0.937, literal(capitalised(caption.naming.home(traits))), {"color": MUTED}),
        (0.902, literal(f"{value}{caption.unit}{day}"), {"size": 15, "weight": "bold"}),
        (0.877, literal(" ".join(notes)), {}),
    ):
        figure.text(0.06, top, text, va="top", wrap=True, fontdict={"color": INK, "size": 9} | look)


def _map(ax: Axes, lines: gpd.GeoDataFrame, home: np.ndarray, sales: gpd.GeoDataFrame) -> None:
    others = sales[~sales["own"]].centroid.get_coordinates().reset_index(drop=True)
    reach = max(150, 1.25 * np.abs(others.to_numpy() - home).max(initial=0))
    box = (*(home - reach), *(home + reach))
    for part in shapely.get_parts(lines.geometry.clip_by_rect(*box).to_numpy()):
        ax.plot(*shapely.get_coordinates(part).T, color=GREY, lw=0.9)
    keys = ax.plot(*home, "o", ms=11, mfc="none", mew=2, color=SIGNED_RAMP[1])
    keys += ax.plot(*others.to_numpy().T, "o", ms=4, color=INK)
    # Sales in one building share a label.
    for rows in others.groupby([*(others.to_numpy() // (reach / 10)).T]).indices.values():
        words, at = ", ".join(map(str, rows + 1)), others.iloc[rows[0]]
        ax.annotate(words, tuple(at), (5, 5), textcoords="offset points", size=8, weight="bold")
    ax.set(xlim=box[::2], ylim=box[1::2], aspect=1)
    ax.set_axis_off()
    labelled = list(zip(keys, ["This home", "Sales"], strict=True))
    Frame(ax, "Where the sales are", keys=labelled, metres=1)


def _grid(ax: Axes, sales: gpd.GeoDataFrame, traits: dict, caption: Caption) -> None:
    ax.set_axis_off()
    title = caption.priced("Comparable sales, adjusted to this home")
    ax.set_title(literal(title), loc="left", size=9, weight="bold", color=INK)
    if sales.empty:
        ax.text(0, 1, "No sale lies within the limits.", size=9, va="top")
        return
    latest_own = sales[sales["own"]].sort_values(list(sales.filter(["date", "year"]))).tail(1)
    words = grid_in_words(pd.concat([sales[~sales["own"]], latest_own]), traits, caption)
    cells = [["", *words], *words.reset_index().to_numpy()]
    height = min(1, len(cells) / 24)
    table = ax.table(
        [[shortened(cell, 15 if at else 26) for at, cell in enumerate(row)] for row in cells],
        colWidths=[1.55, *[1] * words.shape[1]],
        bbox=(0, 1 - height, 1, height),  # type: ignore[arg-type]
    )
    table.auto_set_font_size(False)
    for (row, column), cell in table.get_celld().items():
        is_total = row == 0 or cells[row][0] in _TOTALS
        cell.set(edgecolor="white", facecolor="#f1eee8" if is_total else "white")
        cell.PAD = 0.03
        look = {"ha": "right" if column else "left", "weight": "bold" if is_total else "normal"}
        cell.set_text_props(size=min(6.8, 230 / len(cells)), color=INK, **look)
