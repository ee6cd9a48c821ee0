"""What each answer is, and how it is mapped. Answers are known by their columns alone."""

from dataclasses import replace
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from scipy.spatial import KDTree

from geoposs.report import legends, themes
from geoposs.report.legends import (
    GREY,
    PAIRS,
    SIGNED_RAMP,
    VALUE_RAMP,
    Theme,
    blank,
    masked,
    unfronted,
)
from geoposs.report.wording import Caption, capitalised, credits_of, money_name, number, span
from geoposs.streets.columns import moved_aside
from geoposs.streets.frontage import name_column
from geoposs.streets.layout import layout_of
from geoposs.valuation.drivers.tables import LOCATION
from geoposs.valuation.questions.places import VERDICTS
from geoposs.valuation.questions.time import PACES
from geoposs.valuation.result import Result
from geoposs.valuation.summary import date_in_words, home_in_words

_WITNESSES = {
    "homes": {"value", "assumed", "flag"},
    "under": {"verdict", "necessity"},
    "summarise": {"value", "segments", "change_low"},
    "change": {"change", "pace"},
    "what_if": {"change", "outcome", "change_percent"},
    "deciles": {"mixed_possibility", "mixed_necessity"},
    "index": {"index", "lower", "upper"},
    "drivers": {"effect", "low", "high", "supported"},
    "reasons": {"typical", "location", "value"},
    "backtest": {"cod", "prd"},
}
_VERDICTS = {
    VERDICTS[0]: ("Surely under", "#0b6e4f"),
    VERDICTS[1]: ("Possibly under", "#f0a830"),
    VERDICTS[2]: ("Surely not under", "#bfaed2"),
}
_PACES = {
    pace: (capitalised(pace), colour)
    for pace, colour in zip(PACES, (SIGNED_RAMP[-1], GREY, SIGNED_RAMP[0]), strict=True)
}
_BOUNDS = {"value": "", "lower": ", lower bound", "upper": ", upper bound"}
_VERBS, _NO_DRIVER, _LEAST_SHARE = ("adds value", "lowers value"), "none", 0.01
# Lines whose middles are nearer than this are one segment, whatever their CRS.
_SAME_METRES = 0.05
# The flats of one building share their address, but a trait has far fewer values than that.
_MOSTLY = 0.3


def caption_of(result: Result) -> Caption:
    home, date = result.summary.get("home"), result.summary.get("date")
    return Caption(
        home="" if home is None else home_in_words(home),
        date=day_in_words(date) if date else "",
        currency=str(result.summary.get("currency") or ""),
        credits=credits_of(result.parameters),
    )


def day_in_words(day: Any) -> str:
    return date_in_words(f"{pd.Timestamp(day):%Y-%m-%d}")


def question_of(answer: pd.DataFrame | pd.Series) -> str | None:
    """The method that gave this answer."""
    return next((name for name, held in _WITNESSES.items() if held <= set(answer.keys())), None)


def stated(answer: pd.DataFrame, column: str) -> Any:
    """The one value that a column holds, or None."""
    values = answer[column].dropna().unique() if column in answer else []
    return values[0] if len(values) == 1 else None


def answer_theme(answer: pd.DataFrame, result: Result, column: Any = None) -> Theme | None:
    """The map of an answer, or of one of its columns. None if it has no map of its own."""
    question, caption = question_of(answer), caption_of(result)
    subject = caption.subject(result.streets)
    title = money_name(result.streets)
    if question == "under":
        home = stated(answer, "home")
        subject = Caption(home or "the home that was asked for", caption.date).subject(answer)
        title = "Typical price"
    elif question == "homes":
        day = stated(answer, "valued_on" if "valued_on" in answer else "date")
        subject = "Each on its own date" if day is None else f"On {day_in_words(day)}"
        title, subject = "Value of each home", subject if caption.date else ""
    elif question == "change":
        days = [stated(answer, name) for name in ("start", "end")]
        span = "" if None in days else ", from {} to {}".format(*map(day_in_words, days))
        subject = capitalised(caption.home) + span
        if (city := stated(answer, "city")) is not None:
            subject += f". The city as a whole: {city:+.1f}%".replace("-", "\N{MINUS SIGN}")

    own = {"under": "verdict", "change": "change", "what_if": "change", "deciles": None}
    column = own.get(str(question), "value") if column is None else column
    theme = blank("value", "", column, note=subject)
    match question, column:
        case "homes" | "under" | "summarise", "value" | "lower" | "upper":
            theme = replace(theme, title=caption.priced(title + _BOUNDS[column]))
            return legends.graduated(theme, answer, VALUE_RAMP, ("", caption.unit))
        case "under", "verdict":
            budget = stated(answer, "budget")
            amount = "the budget" if budget is None else number(budget, 12) + caption.unit
            theme = replace(theme, title=f"Where the typical price is under {amount}")
            return masked(legends.categorical(theme, _VERDICTS, "Unknown"), answer)
        case "change", "change":
            return legends.signed(replace(theme, title="Change in value"), answer, "%")
        case "change", "pace":
            theme = replace(theme, title="Change in value, beside the city's")
            return masked(legends.categorical(theme, _PACES, "Unknown"), answer)
        case "summarise", "change":
            theme = replace(theme, title="Change in value over the last year of sales")
            return legends.signed(theme, answer, "%")
        case "what_if", "change" | "change_percent":
            return _scenario_theme(theme, answer, caption, title)
        case "deciles", None:
            return themes.mix_theme(answer)
    return None


def _scenario_theme(theme: Theme, answer: pd.DataFrame, caption: Caption, price: str) -> Theme:
    """A change whose range holds zero is no number to map, so the formula divides by zero."""
    (column,), note = theme.fields, theme.note
    if total := answer.attrs.get("total"):
        change, low, high = (legends.with_sign(total[key]) for key in ("change", "low", "high"))
        note += f"\nOver all homes counted: {change}{caption.unit} (from {low} to {high})"
    theme = replace(
        theme,
        title=f"What the scenario does to the {price.lower()}",
        note=note,
        fields=(column, "low", "high"),
        formula=f"{column} * 2 * low * high / (low * high + abs(low * high))",
    )
    theme = legends.signed(theme, answer, caption.unit if column == "change" else "%")
    labels, colours = list(theme.labels), list(theme.colours)
    labels[theme.other], colours[theme.other] = "No detectable change", GREY
    return replace(theme, labels=labels, colours=colours)


def contrast(driver: pd.Series) -> str:
    """The two streets that a row of `drivers` compares."""
    if driver["verdict"] == LOCATION:
        return "Location, from cheap to dear"
    if pd.isna(driver["from"]):
        return driver["label"]
    return f"{driver['label']}, {span(driver['from'], driver['to'], driver['unit'])}"


def mapped_reasons(
    reasons: pd.DataFrame, streets: gpd.GeoDataFrame, caption: Caption
) -> tuple[gpd.GeoDataFrame, Theme]:
    """The reasons on their segments, mapped by the theme that counts most.

    Location is left aside. It outweighs the rest wherever a street is not of average price, so
    its map would show nothing but the contour of that average.
    """
    parts = reasons.drop(columns=["typical", LOCATION, "value"])
    leading, entries = pd.Series(None, reasons.index, object), {}
    for name, colours in zip(parts.abs().mean().nlargest(len(PAIRS)).index, PAIRS, strict=False):
        for verb, colour in zip(_VERBS, colours, strict=True):
            entries[f"{name} {verb}"] = (f"{capitalised(name)}: {verb}", colour)
    if parts.shape[1]:
        place = parts.abs().to_numpy().argmax(axis=1)
        largest = parts.to_numpy()[np.arange(len(parts)), place]
        words = np.array([[f"{name} {verb}" for verb in _VERBS] for name in parts], object)
        counts = np.abs(largest) >= _LEAST_SHARE * reasons["value"].to_numpy()
        leading[counts] = words[place, (largest < 0).astype(int)][counts]
    entries[_NO_DRIVER] = ("None reaches 1% of the value" if entries else "Location alone", GREY)
    if not streets.index.equals(reasons.index):
        streets = streets.loc[reasons.index]
    kept = streets.filter([name_column(streets), "fronted", streets.geometry.name])
    shapes = kept.assign(
        **{name: values.array for name, values in reasons.items()},
        leading_driver=leading.fillna(_NO_DRIVER).array,
    )
    shapes.attrs = {}
    note = "Of those that passed" if parts.shape[1] else "No driver passed"
    title = "The driver that counts most, beside location"
    theme = blank("drivers", title, "leading_driver", note=f"{note} the placebo test")
    return shapes, masked(legends.categorical(theme, entries, "Another driver"), shapes)


def with_frontage(answer: gpd.GeoDataFrame, streets: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    """Mark what has no homes, going by the map, since a merge loses the index.

    A whole street is taken apart into its segments, so that its bridge gets no price.
    """
    closed, dimension = unfronted(streets), shapely.get_dimensions(answer.geometry.array).max()
    if not closed.any() or dimension < 1 or answer.crs is None:
        return answer
    layout = layout_of(streets)
    answer = answer.explode(index_parts=False) if dimension == 1 else answer
    shapes = answer.geometry.to_crs(layout.crs).to_numpy()
    if dimension == 1:
        middles = np.nan_to_num(shapely.bounds(shapely.centroid(shapes))[:, :2])
        metres, nearest = KDTree(layout.centres).query(middles)
        is_closed = closed[nearest] & (metres < _SAME_METRES)
    else:
        area, segment = shapely.STRtree(shapely.points(layout.centres)).query(
            shapely.make_valid(shapes), "intersects"
        )
        count, shut = (np.bincount(area, each, len(shapes)) for each in (None, closed[segment]))
        is_closed = (count > 0) & (count == shut)
    return answer.assign(fronted=~(is_closed | unfronted(answer)))


def beside_homes(homes: gpd.GeoDataFrame, valued: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    """The homes' own columns, and then their values."""
    valued = valued.drop(columns=valued.geometry.name).rename(columns={"date": "valued_on"})
    kept = moved_aside(homes, valued.columns, "homes")
    return kept.assign(**{name: values.array for name, values in valued.items()})


def label_column(answer: gpd.GeoDataFrame) -> Any:
    """What a row is called: an area's label, a street's name, or a text such as an address."""
    if question_of(answer) == "homes":
        own = answer.drop(columns=["dwelling_type", "assumed", "flag", "segment"], errors="ignore")
        return _telling_text(own, _MOSTLY)
    return name_column(answer) or answer.index.name


def labelled(areas: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    """Polygons on an index of names: their own, or the first text that tells them apart."""
    if areas.index.name is not None or areas.index.dtype.kind == "O":
        return areas
    name = _telling_text(areas, 1)
    return areas.rename_axis("area") if name is None else areas.set_index(name)


def _telling_text(frame: gpd.GeoDataFrame, share: float) -> Any:
    """The names, or else the first text, if it has a different value in this `share` of rows."""
    texts = [name for name, kind in frame.dtypes.items() if kind.kind == "O"]
    for name in [name_column(frame), *texts]:
        is_text = name not in (None, frame.geometry.name)
        if is_text and frame[name].astype(str).nunique() >= share * len(frame):
            return name
    return None
