"""`Valuation.plot`: the map or the chart that fits the values, or an answer."""

from collections.abc import Hashable
from typing import TYPE_CHECKING, Any, Unpack

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from matplotlib.axes import Axes

from geoposs.display.answers.catalogue import QUESTIONS, asked, question_of
from geoposs.display.answers.shapes import marked_fronted
from geoposs.display.figures.answer_charts import price_curve
from geoposs.display.figures.choosing import chosen_legend, segment_named, with_column
from geoposs.display.figures.maps import Stress, draw_map
from geoposs.display.figures.style import Options, Style
from geoposs.display.wording import Caption, caption_of
from geoposs.errors import InputError
from geoposs.language import in_language
from geoposs.streets.frontage import is_fronted
from geoposs.valuation.questions.places import street_possibility

if TYPE_CHECKING:
    from geoposs.valuation.valuation import Valuation


@in_language
def plot(
    valuation: "Valuation",
    answer: pd.DataFrame | pd.Series | str | None = None,
    *,
    column: Any = None,
    segment: Hashable | None = None,
    question: str | None = None,
    cmap: Any = None,
    ax: Axes | None = None,
    legend: bool = True,
    language: str | None = None,
    **options: Unpack[Options],
) -> Axes:
    """Map the values, or draw an `answer` that this valuation gave.

    Answers of `under`, `summarise`, `change`, `what_if`, `homes` and `land` become maps, as do
    ``streets.poss.deciles()`` and ``types()``. Those of `index`, `partition`, `drivers`, `curve`,
    `reasons`, `backtest` and ``streets.poss.profiles()`` become charts. So does that of `impact`,
    whose zones are mapped if `column` is given.

    Parameters
    ----------
    column
        Another column of the streets or of the answer, or a value for each row. ``"range"`` maps
        how wide the ranges are.
    segment
        The index label of a segment, whose possibility distribution is then drawn.
    question
        What the answer answers, if it was merged with another table and no longer says.
    cmap, ax, legend
        As in ``GeoDataFrame.plot``.
    language
        ``"en"``, which is the default, ``"fr"`` or ``"es"``.
    options
        Every figure takes ``figsize``, ``title``, ``note``, ``fontsize``, ``legend_kwds``,
        ``color``, ``edgecolor``, ``linewidth``, ``linestyle``, ``markersize``, ``alpha`` and
        ``zorder``, and a chart takes ``xlabel`` and ``ylabel``. ``vmin`` and ``vmax`` fix the axis
        of a chart's values, or the classes of a map, so that panels can share a scale. A map also
        takes ``scheme``, ``k``, ``classification_kwds``, ``norm`` and ``missing_kwds``.

    Examples
    --------
    >>> valuation.plot().get_title("left")
    'Typical price'
    >>> ax = valuation.plot(valuation.under(300_000), figsize=(5, 4), linewidth=1)
    >>> ax = valuation.plot(column="fabric_height", cmap="viridis", vmin=5, vmax=25)
    >>> valuation.plot(segment=0, title="(a)").get_title("left")
    '(a)'
    """
    caption = caption_of(valuation.summary, valuation.parameters)
    style = Style.of(options, cmap=cmap, legend=legend)
    look: dict[str, Any] = {"ax": style.axes(ax), "credits": caption.credits, "style": style}
    if segment is not None:
        if answer is not None or column is not None:
            raise InputError("Give a segment alone, without an answer or a column.")
        return _distribution(valuation, segment, caption, **look)
    if isinstance(answer, str):
        answer, column = None, answer
    answer = valuation.streets if answer is None else answer
    if getattr(answer, "empty", False):
        raise InputError("There is nothing to draw: the answer has no rows.")
    name = question or asked(answer)
    if isinstance(answer, gpd.GeoDataFrame) and not (name == "impact" and column is None):
        return _map(valuation, answer, name, caption, column, **look)
    if (figure := question_of(answer, question).figure) is None:
        raise InputError("This answer is drawn as a map, and has lost its geometry. Keep that.")
    return figure(answer, valuation.streets, caption, column, **look)


def _distribution(valuation: "Valuation", segment: Hashable, caption: Caption, **look: Any) -> Axes:
    street, title = segment_named(valuation.streets, segment)
    lower, value, upper = street[["lower_money", "value_money", "upper_money"]].to_numpy(float)[0]
    prices = np.geomspace(lower * (lower / value) ** 1.2, upper * (upper / value) ** 1.2, 200)
    prices = np.unique([*prices, lower, value, upper])
    row = valuation.streets.index.isin(street.index)
    return price_curve(
        prices,
        street_possibility(valuation, prices, row)[0],
        [lower, value, upper],
        valuation.level,
        title=title,
        x_label=caption.priced(caption.price),
        note=caption.subject,
        **look,
    )


def _map(
    valuation: "Valuation",
    answer: gpd.GeoDataFrame,
    name: str | None,
    caption: Caption,
    column: Any,
    **look: Any,
) -> Axes:
    streets = valuation.streets
    is_own, (answer, column) = answer is streets, with_column(answer, column)
    if not is_own:
        answer = marked_fronted(answer, valuation.layout, is_fronted(streets))
    main = "land" if name == "land" else "value"
    if name in ("homes", "land") and main in answer and answer[main].notna().any():
        answer = answer[answer[main].notna()]  # the others may lie far away
    legend = None
    # One column can be mapped by itself, also where the rest of its answer is gone.
    if name and (
        name not in QUESTIONS or column is None or {*QUESTIONS[name].columns, column} <= set(answer)
    ):
        question = question_of(answer, name)
        legend = question.legend(answer, caption, column) if question.legend else None
        if question.widths and column is None:
            look["stress"] = Stress(*question.widths(answer))
    if shapely.get_dimensions(answer.geometry.array).max() != 1 or name == "summarise":
        look["streets"] = streets.geometry
    return draw_map(answer, legend or chosen_legend(answer, column, caption), **look)
