"""The answer of `partition`."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from geoposs.data_schemas import geopackage as schemas
from geoposs.display.answers.question import Printed, Question, in_figures, one_of
from geoposs.display.legends import CATEGORY_COLOURS, GREY, INK, UNCERTAINTY_RAMP
from geoposs.display.wording import (
    Caption,
    capitalised,
    distance,
    metric_labels,
    percent,
    share_and_range,
    titled,
)
from geoposs.errors import InputError
from geoposs.language import formatted, phrase, say, say_count, translated
from geoposs.steps.partition.parts import BEYOND, BOTH, FORM, NEARBY, OF_A_FAMILY, PLACEBO
from geoposs.steps.partition.placebos import SHAP_PLACEBOS

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_FIGURES = ["share", "low", "high"]
_OF_PLACEBOS = ["placebo", "placebo_low", "placebo_high"]
_MOST_METRICS = 15
_OF_FORM, _OF_BEYOND = UNCERTAINTY_RAMP[3], CATEGORY_COLOURS[5]
_COLOURS = {
    FORM: _OF_FORM,
    PLACEBO: GREY,
    BEYOND: _OF_BEYOND,
    NEARBY: CATEGORY_COLOURS[2],
    BOTH: INK,
}
_COLOURS |= dict(zip(OF_A_FAMILY, [_OF_FORM, GREY, _OF_BEYOND, INK], strict=True))
_SCALES = {
    "districts": phrase("Districts"),
    "neighbourhoods": phrase("Neighbourhoods of a district"),
    "streets": phrase("Streets of a neighbourhood"),
}
_TITLES = {
    None: phrase("What foretells the price of a street"),
    "family": phrase("What each family of metrics foretells"),
    "scale": phrase("What form foretells at each scale"),
    "metric": phrase("What the model leans on, beside its placebos"),
}


def _kind(answer: pd.DataFrame) -> str | None:
    """What the answer is `by`. Its index says, so that a part of it can be drawn too."""
    by = "metric" if {"shap", *_OF_PLACEBOS} <= set(answer) else None
    if by is None and not (set(_FIGURES) <= set(answer) and "part" in answer.index.names):
        raise InputError("This answer of partition needs its index and its columns. Keep those.")
    return by or next((name for name in ("family", "scale") if name in answer.index.names), None)


def _subject(answer: pd.DataFrame) -> str:
    size, level = answer.attrs.get("block_size"), answer.attrs.get("level")
    said = [
        size and say("In held-out blocks of {size}", size=distance(size)),
        level and say("with {level} ranges", level=percent(level)),
    ]
    return ", ".join(filter(None, said))


def _chart(
    answer: pd.DataFrame, streets: pd.DataFrame, caption: Caption, column: Any, **look: Any
) -> "Axes":
    from geoposs.display.figures.answer_charts import bars, side_by_side

    by = _kind(answer)
    one_of(column, ["shap" if by == "metric" else "share"], answer)
    look["title"] = translated(_TITLES[by])
    if by == "metric":
        return _importance_chart(answer, **look)
    shares = 100 * answer[_FIGURES]
    look |= {"note": _subject(answer), "x_label": say("Share of the variance between streets (%)")}
    if by is None:
        colours = [_COLOURS[part] for part in shares.index]
        labels = [
            titled(capitalised(translated(part)), formatted(each, "z.0%"))
            for part, each in answer["share"].items()
        ]
        return bars(shares.set_axis(labels), colours, **look)
    if by == "scale":
        look["x_label"] = say("Share of the variance at that scale (%)")
    rows, parts = shares.index.unique(by), shares.index.unique("part")
    series = {
        capitalised(translated(p)): shares.xs(p, level="part").reindex(rows).to_numpy()
        for p in parts
    }
    labels = [_row_label(by, name, answer.loc[name].iloc[0]) for name in rows]
    return side_by_side(series, labels, None, colours=[_COLOURS[part] for part in parts], **look)


def _row_label(by: str, name: str, row: pd.Series) -> str:
    if by == "family":
        count = int(row.get("metrics", 0))
        metrics = say_count("{count} metric", "{count} metrics", count)
        return capitalised(translated(name)) + f"\n({metrics})" * bool(count)
    facts = [
        pd.notna(row.get("metres")) and distance(row["metres"]),
        pd.notna(row.get("variance")) and say("{share:.0%} of the variance", share=row["variance"]),
    ]
    return translated(_SCALES[name]) + f"\n({', '.join(filter(None, facts))})" * any(facts)


def _importance_chart(answer: pd.DataFrame, **look: Any) -> "Axes":
    from geoposs.display.figures.answer_charts import rows_that_fit, side_by_side

    stars = answer.get("beyond_placebo", pd.Series(False, answer.index))
    labels = [
        label + " *" * bool(stars[name]) for name, label in metric_labels(answer.index).items()
    ]
    most = rows_that_fit(look["ax"], _MOST_METRICS, labels[:_MOST_METRICS])
    shown, note = (
        answer.head(most),
        say("A star marks an importance above that in all {count} placebos", count=SHAP_PLACEBOS),
    )
    if len(shown) < len(answer):
        note += ". " + say("The first {shown} of {all}", shown=most, all=len(answer))
    series = {
        say("The real map"): np.tile(shown[["shap"]], 3),
        say("Turned maps, with their range"): shown[_OF_PLACEBOS].to_numpy(),
    }
    look |= {"x_label": say("Mean absolute SHAP value (price classes)"), "note": note}
    return side_by_side(series, labels[:most], None, colours=[_OF_FORM, GREY], **look)


def _printed(answer: pd.DataFrame, caption: Caption) -> Printed:
    by = _kind(answer)
    if by == "metric":
        sentences = [
            say("Each metric's mean absolute SHAP value in price classes, beside the placebos'"),
            say("One that is beyond all the placebos is more than location, but for one in twenty"),
        ]
        shown = (
            answer.set_index("label")[["shap", *_OF_PLACEBOS]]
            .rename(index=translated)
            .rename_axis("metric")
        )
        return Printed(
            sentences, shown.assign(beyond=np.where(answer["beyond_placebo"], say("yes"), ""))
        )
    shown = pd.DataFrame(
        {"share": [*map(share_and_range, answer.to_dict("records"))]}, answer.index
    )
    if by == "scale":
        shown[say("of all variance")] = in_figures(answer["variance"], ".0%")
    if by is None:
        tests = answer[["moran_i", "moran_p"]].dropna()
        shown[say("Moran's I of what is left")] = pd.Series(
            {
                part: f"{formatted(i, 'z.2f')} (p = {formatted(p, '.3f')})"
                for part, i, p in tests.itertuples()
            },
            dtype=object,
        )
    sentences = [
        translated(_TITLES[by]),
        say("Each figure is a share of the variance between streets, net of their sales' noise"),
        _subject(answer),
        say("Only what is beyond the placebo is surely more than location"),
    ]
    return Printed(sentences, shown)


PARTITION = Question(columns=(), figure=_chart, printed=_printed, layer=schemas.PARTITION)
