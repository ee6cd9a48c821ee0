"""The answer of `profiles`."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from geoposs.display.answers.question import Question, in_figures
from geoposs.display.wording import Caption, column_label, kind_of_street, number
from geoposs.errors import InputError
from geoposs.language import say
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
    varying = [name for name in shades if table[name].nunique() > 1] or list(shades)
    shades, units = shades[varying].reindex(table.index), describe(varying)["unit"]
    texts = {name: _texts(table[name], unit) for name, unit in units.items()}
    kinds = [say("All segments") if kind == ALL else kind_of_street(kind) for kind in table.index]
    labels = [column_label(name, caption) for name in shades]
    return heat_map(
        shades.set_axis(kinds).set_axis(labels, axis=1).T,
        pd.DataFrame(texts).fillna("").T,
        title=say("Profiles of the kinds of street"),
        note=say("The median of each kind, coloured by its rank among all segments"),
        **look,
    )


def _texts(medians: pd.Series, unit: str) -> pd.Series:
    """All with the decimals that give the largest two digits. Thousands keep three."""
    if unit == "share":
        return in_figures(medians, ".0%")
    if (largest := medians.abs().max()) >= 1000:
        return medians.map(number, na_action="ignore")
    decimals = int(np.clip(1 - np.floor(np.log10(largest or 1)), 0, 8))
    return in_figures(medians, f"z,.{decimals}f")


PROFILES = Question(columns=(), figure=profiles_chart)
