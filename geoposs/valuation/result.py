"""Everything that one valuation found."""

from dataclasses import dataclass, field
from html import escape
from typing import Any

import geopandas as gpd
import pandas as pd

from geoposs.steps.model import Model
from geoposs.valuation.summary import summary_lines, summary_text


@dataclass(frozen=True, repr=False, eq=False)
class Result:
    """The tables and figures that every `Valuation` holds.

    `shap` has a row per street and a column per feature; with ``summary["shap_baseline"]`` a row
    adds up to ``predicted``. `summary` holds the figures, and `parameters` what was asked for.

    >>> import geoposs
    >>> geoposs.Result(geoposs.simulate_town(size=200).streets).model is None
    True
    """

    streets: gpd.GeoDataFrame
    sales: gpd.GeoDataFrame | None = None
    model: Model | None = None
    shap: pd.DataFrame | None = None
    summary: dict[str, Any] = field(default_factory=dict)
    parameters: dict[str, Any] = field(default_factory=dict)

    def _heading(self) -> str:
        parts = ("streets", "sales", "model", "shap")
        held = ", ".join(part for part in parts if getattr(self, part) is not None)
        simulated = " (simulated)" if self.parameters.get("simulated") else ""
        return f"{type(self).__name__}{simulated} with {held}"

    def _figures(self) -> dict[str, Any]:
        return {"segments": len(self.streets)} | self.summary

    def __repr__(self) -> str:
        return f"{self._heading()}\n{summary_text(self._figures())}"

    def _repr_html_(self) -> str:
        left = 'style="text-align: left"'
        rows = "".join(
            f"<tr><th {left}>{escape(heading)}</th><td {left}>{escape(text)}</td></tr>"
            for heading, text in summary_lines(self._figures())
        )
        return f"<table><caption {left}>{self._heading()}</caption>{rows}</table>"
