"""The answer of `profiles`."""

from typing import TYPE_CHECKING, Any

import pandas as pd

from geoposs.display.answers.question import Question
from geoposs.display.wording import Caption, column_label, number
from geoposs.errors import InputError
from geoposs.metrics import describe
from geoposs.metrics.kinds import ALL

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def profiles_chart(
    table: pd.DataFrame, streets: pd.DataFrame, caption: Caption, column: Any, **look: Any
) -> "Axes":
    """The kinds stand side by side, so that each measure's label can be read across."""
    from geoposs.display.figures.answer_charts import heat_map

    shades = pd.DataFrame(table.attrs.get("percentiles", {})).filter(table.columns)
    if shades.empty or column is not None:
        raise InputError("Give the table of streets.poss.profiles() as it is, without a column.")
    shades, units = shades.reindex(table.index), describe(list(shades))["unit"]
    texts = {
        name: table[name].map("{:.0%}".format if unit == "share" else number, na_action="ignore")
        for name, unit in units.items()
    }
    kinds = ["All segments" if kind == ALL else kind for kind in table.index]
    labels = [column_label(name, caption) for name in shades]
    return heat_map(
        shades.set_axis(kinds).set_axis(labels, axis=1).T,
        pd.DataFrame(texts).fillna("").T,
        title="Profiles of the kinds of street",
        note="The median of each kind, coloured by its rank among all segments",
        **look,
    )


PROFILES = Question(columns=(), figure=profiles_chart)
