"""The answers of `drivers` and `reasons`."""

from typing import TYPE_CHECKING, Any

import geopandas as gpd
import numpy as np
import pandas as pd

from geoposs.data_schemas import geopackage as schemas
from geoposs.display.answers.question import Printed, Question, in_figures, one_of
from geoposs.display.figures.choosing import segment_named
from geoposs.display.legends import (
    GREY,
    INK,
    PAIRS,
    UNCERTAINTY_RAMP,
    Legend,
    blank,
    categorical,
    masked,
    signed,
    with_sign,
)
from geoposs.display.wording import (
    Caption,
    between,
    capitalised,
    marked,
    metric_labels,
    p_in_words,
    span,
    titled,
)
from geoposs.errors import InputError
from geoposs.language import per_cent, phrase, say, translated
from geoposs.market.effects.curves import SUPPORTED, UNSTABLE
from geoposs.streets.frontage import name_column
from geoposs.valuation.questions.drivers import LOCATION

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_ROWS = 15
_PASSED, _UNSTABLE, _REST, _FAILED = (
    phrase("Passed the placebo test"),
    phrase("Passed, but unstable"),
    phrase("Location"),
    phrase("Did not pass"),
)
_KINDS = {
    _PASSED: (UNCERTAINTY_RAMP[3], True),
    _UNSTABLE: (UNCERTAINTY_RAMP[3], False),
    _REST: (INK, True),
    _FAILED: (GREY, True),
}
_OF_A_HOME = {
    "own_sale": phrase("its own earlier sale"),
    "building": phrase("its address and site"),
}
_VERBS, _NO_DRIVER, _LEAST_SHARE = (phrase("adds value"), phrase("lowers value")), "none", 0.01


def _contrast(driver: pd.Series) -> str:
    """The two streets that a row of `drivers` compares, as far as its columns say."""
    name = driver.name[0] if isinstance(driver.name, tuple) else driver.name
    if name == LOCATION:
        return say("Location, from cheap to dear")
    label = translated(driver.get("label")) or capitalised(
        translated(str(metric_labels([name])[name]))
    )
    is_unstable = UNSTABLE in (driver.get("verdict"), driver.get("city_verdict"))
    label, ends = marked(label, is_unstable), driver.reindex(["from", "to", "unit"])
    return label if ends.isna().any() else f"{label}, {span(*ends)}"


def _drivers_chart(
    table: pd.DataFrame, streets: pd.DataFrame, caption: Caption, column: Any, **look: Any
) -> "Axes":
    from geoposs.display.figures.answer_charts import ranges, rows_that_fit

    has_money = {"low_money", "high_money"} <= set(table)
    suffix = one_of(column, ["effect", "effect_money"][: 1 + has_money], table)[len("effect") :]
    tested = table[table["effect"].notna()]
    x_label = caption.priced(say("Change in price")) if suffix else say("Change in price (%)")
    if "differs" in table:
        return _groups_chart(tested, suffix, x_label=x_label, **look)
    is_location = tested.index.isin([LOCATION])
    labels = [_contrast(row) for _, row in tested.head(_MOST_ROWS).iterrows()]
    most = rows_that_fit(look["ax"], _MOST_ROWS, labels)
    shown = pd.concat([tested[~is_location].head(most), tested[is_location]])

    rows = pd.DataFrame({name: shown[name + suffix] for name in ("effect", "low", "high")})
    is_unstable = shown.get("verdict", pd.Series("", shown.index)) == UNSTABLE
    cases = [is_unstable, shown["supported"], shown.index.isin([LOCATION])]
    rows["kind"] = np.select(cases, [_UNSTABLE, _PASSED, _REST], _FAILED)
    if "detectable" in shown and not suffix:
        # A rise of 25% and a fall of 20% are the same step, and are as easily found.
        rise = shown["detectable"].where(~shown["supported"])
        rows["least"] = rise.where(rows["effect"] >= 0, 100 * rise / (100 + rise))
    note = f"{caption.subject}. " + say("Lines are ranges")
    if len(shown) < len(tested):
        note += ". " + say("The first {shown} of {all}", shown=most, all=(~is_location).sum())
    return ranges(
        rows.set_axis([_contrast(row) for _, row in shown.iterrows()]),
        _KINDS,
        title=say("What about a street moves the price of the same home"),
        x_label=x_label,
        note=note,
        **look,
    )


def _groups_chart(table: pd.DataFrame, suffix: str, **look: Any) -> "Axes":
    """The metrics that matter in the city or a group, or else the first few, group by group."""
    from geoposs.display.figures.answer_charts import ranges, rows_that_fit

    is_driver = table.get("city_verdict", pd.Series("", table.index)).str.startswith(SUPPORTED)
    matters = (is_driver | table["supported"] | table["differs"]).groupby(level=0).transform("any")
    blocks = [
        rows
        for _, rows in (table[matters] if matters.any() else table).groupby(level=0, sort=False)
    ]
    if not blocks:
        raise InputError("There is nothing to draw: no group has enough streets with sales.")
    most = rows_that_fit(look["ax"], 48, [_contrast(rows.iloc[0]) for rows in blocks])
    shown = blocks[: max(1, most // (1 + len(blocks[0])))]
    parts = []
    for rows in shown:
        heading = _contrast(rows.iloc[0]) + " *" * bool(rows["differs"].iloc[0])
        figures = pd.DataFrame({name: rows[name + suffix] for name in ("effect", "low", "high")})
        figures["kind"] = np.where(rows["supported"], _PASSED, _FAILED)
        labels = [str(translated(group)) for group in rows.index.get_level_values(1)]
        parts.append(
            figures.set_axis(labels)
            .reset_index(drop=True)
            .reindex(range(-1, len(rows)))
            .set_axis([heading, *labels])
        )
    note = say("Lines are ranges. A star marks an effect that surely differs between the groups")
    if len(shown) < len(blocks):
        note += ". " + say("The first {shown} of {all}", shown=len(shown), all=len(blocks))
    rows = pd.concat(parts)
    ax = ranges(rows, _KINDS, title=say("What moves prices, group by group"), note=note, **look)
    for label, is_heading in zip(ax.get_yticklabels(), rows["kind"].isna(), strict=True):
        label.set_fontweight("bold" if is_heading else "normal")
    return ax


def _verdict(row: pd.Series) -> str:
    if "differs" in row:
        if pd.isna(row["effect"]):
            return say("too few streets")
        said = translated(SUPPORTED) if row["supported"] else say("not supported")
        return say("{verdict}, groups differ", verdict=said) if row["differs"] else said
    if isinstance(row.get("relative"), str):
        return say("explained by {metric}", metric=row["relative"])
    return translated(row["verdict"])


def _drivers_printed(answer: pd.DataFrame, caption: Caption) -> Printed:
    def effect(row: pd.Series) -> str:
        size, low, high = (with_sign(round(row[name], 1), 9) for name in ("effect", "low", "high"))
        return "" if pd.isna(row["effect"]) else f"{size}{per_cent()} ({between(low, high)})"

    rows = [(effect(row), _contrast(row), _verdict(row)) for _, row in answer.iterrows()]
    shown = pd.DataFrame(rows, answer.index, ["effect", "metric", "verdict"])
    if "detectable" in answer and answer["detectable"].notna().any():
        shown["detectable"] = in_figures(answer["detectable"] / 100, ".1%")
    if "detectable" in shown and answer.index.names == ["theme"]:
        p_values = answer["p_value"].map(p_in_words, na_action="ignore")
        shown[say("the theme's p")] = p_values.where(answer["effect"].notna())
    for name in answer.filter(like="stable_in_"):
        shown[translated(name.replace("_", " "))] = in_figures(answer[name], ".0%")
    sentences = [
        say("How the price of the same home differs between two values of a metric"),
        say("The {level} ranges are in brackets", level=caption.level),
        say("Quote only the supported effects: the rest do not beat their placebos"),
        say("An effect of the detectable size is found four times in five")
        * ("detectable" in shown),
    ]
    return Printed(sentences, shown.set_index("metric") if answer.index.name == "metric" else shown)


def _reasons_figure(
    reasons: pd.DataFrame | pd.Series,
    streets: gpd.GeoDataFrame,
    caption: Caption,
    column: Any,
    **look: Any,
) -> "Axes":
    from geoposs.display.figures.answer_charts import waterfall
    from geoposs.display.figures.maps import draw_map

    if reasons.attrs.get("of") == "homes":
        if reasons.ndim == 2 and len(reasons) > 1:
            raise InputError("The reasons of one home are drawn at a time. Give one row of these.")
        typical = reasons.attrs.get("typical", {})
        return home_waterfall(reasons.squeeze(), typical, {}, caption, **look)
    if isinstance(reasons, pd.Series):
        is_known = reasons.name in streets.index
        name = segment_named(streets, reasons.name)[1] if is_known else say("This street")
        title, price = (
            say("{street}: the reasons for its value", street=name),
            caption.priced(caption.price),
        )
        return waterfall(
            reasons.rename(
                lambda part: part if part in ("typical", "value") else caption.theme(part)
            ),
            title=title,
            x_label=price,
            note=caption.subject,
            **look,
        )
    if not reasons.index.isin(streets.index).all():
        raise InputError("These reasons are not on the index of the valuation's streets.")
    shapes, legend = mapped_reasons(reasons, streets, caption)
    if column is not None:
        column = one_of(column, list(reasons.columns.drop(["typical", "value"])), reasons)
        title = caption.priced(
            say("What {theme} adds to the city's typical value", theme=caption.theme(column))
        )
        legend = signed(blank("reason", title, column, note=caption.subject), shapes, caption.unit)
    return draw_map(shapes, legend, **look)


def home_waterfall(
    reasons: pd.Series, typical: dict, traits: dict, caption: Caption, **look: Any
) -> "Axes":
    """Parts that round to nothing are left out. Known `traits` are given with their values.

    `typical` has the home that each typical value is for.
    """
    from geoposs.display.figures.answer_charts import waterfall

    naming, ends = caption.naming, reasons[["typical", "value"]]
    parts, start = reasons.drop(ends.index), typical.get(ends["typical"])
    is_slight = (parts.abs() < 1e-3 * ends["value"]) & (parts.index != LOCATION)
    parts[LOCATION] += parts[is_slight].sum()

    def label(name: str) -> str:
        if name not in traits:
            said = translated(_OF_A_HOME.get(name) or naming.trait(name))
            return marked(said, name in caption.unstable)
        words = naming.area if name == "area" else naming.kind
        return f"{naming.trait(name)} ({words(traits[name])})"

    return waterfall(
        pd.concat([ends, parts[~is_slight].rename(label)]),
        of="home",
        title=say("The reasons for its value"),
        x_label=caption.priced(say("Value")),
        note=say(
            "From a typical home on a typical street: {home}",
            home=naming.home(start) if start else caption.home,
        ),
        **look,
    )


def mapped_reasons(
    reasons: pd.DataFrame, streets: gpd.GeoDataFrame, caption: Caption
) -> tuple[gpd.GeoDataFrame, Legend]:
    """The reasons on their segments, mapped by the theme that counts most.

    Location is left aside. It outweighs the rest wherever a street is not of average price, so
    its map would show nothing but the contour of that average.
    """
    parts = reasons.drop(columns=["typical", LOCATION, "value"])
    leading, entries = pd.Series(None, reasons.index, object), {}
    for name, colours in zip(parts.abs().mean().nlargest(len(PAIRS)).index, PAIRS, strict=False):
        for verb, colour in zip(_VERBS, colours, strict=True):
            label = titled(capitalised(caption.theme(name)), translated(verb))
            entries[f"{name} {verb}"] = (label, colour)
    if parts.shape[1]:
        place = parts.abs().to_numpy().argmax(axis=1)
        largest = parts.to_numpy()[np.arange(len(parts)), place]
        words = np.array([[f"{name} {verb}" for verb in _VERBS] for name in parts], object)
        counts = np.abs(largest) >= _LEAST_SHARE * reasons["value"].to_numpy()
        leading[counts] = words[place, (largest < 0).astype(int)][counts]
    entries[_NO_DRIVER] = (
        say("None reaches 1% of the value") if entries else say("Location alone"),
        GREY,
    )
    if not streets.index.equals(reasons.index):
        streets = streets.loc[reasons.index]
    kept = streets.filter([name_column(streets), "fronted", streets.geometry.name])
    shapes = kept.assign(
        **{name: values.array for name, values in reasons.items()},
        leading_driver=leading.fillna(_NO_DRIVER).array,
    )
    shapes.attrs = {}
    note = (
        say("Of those that passed the placebo test")
        if parts.shape[1]
        else say("No driver passed the placebo test")
    )
    title = say("The driver that counts most, beside location")
    legend = blank("drivers", title, "leading_driver", note=note)
    return shapes, masked(categorical(legend, entries, say("Another driver")), shapes)


DRIVERS = Question(
    columns=("effect", "low", "high", "supported"),
    figure=_drivers_chart,
    printed=_drivers_printed,
    layer=schemas.DRIVERS,
)
REASONS = Question(columns=("typical", LOCATION, "value"), figure=_reasons_figure)
