"""What the report says beneath its map, whichever home a reader picks."""

import re
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from geoposs.display.summary import (
    detectable_in_words,
    driver_in_words,
    form_in_words,
    holdout_in_words,
    summary_lines,
)
from geoposs.display.wording import quantity
from geoposs.language import translated
from geoposs.metrics import describe
from geoposs.storage.handover import public_study, public_summary
from geoposs.valuation.questions.partition import with_partition
from geoposs.valuation.valuation import Valuation

_POINTS, _TICKS = 40, 5


def story(valuation: Valuation, backtest: pd.DataFrame | None, private: bool) -> dict[str, Any]:
    summary = with_partition(valuation)
    if private:  # but for figures that are printed with decimals, which two digits would falsify
        printed = summary.keys() & {"themes", "rmsd", "baseline_rmsd"}
        summary = public_summary(summary) | {key: summary[key] for key in printed}
    if private and backtest is not None:
        backtest = public_study(backtest)
    supported = valuation.drivers(by="metric").query("supported").reset_index()
    supported = supported.sort_values("effect", key=abs, ascending=False)
    return {
        "summary": summary,
        "parameters": valuation.parameters,
        "lines": summary_lines(summary),
        "form": form_in_words(summary),
        "drivers": [_driver(valuation, row) for row in supported.to_dict("records")],
        "detectable": detectable_in_words(summary),
        "holdout": holdout_in_words(summary["trial"]),
        "backtest": None if backtest is None else backtest.reset_index().to_dict("records"),
        "set_aside": Counter(summary.get("rows_set_aside")) + Counter(summary["sales_set_aside"]),
    }


def _driver(valuation: Valuation, row: dict[str, Any]) -> dict[str, Any]:
    """With its curve at evenly spaced knots, so that the curve's tails show."""
    curve = valuation.curve(row["metric"])
    curve = curve.iloc[np.unique(np.linspace(0, len(curve) - 1, _POINTS).astype(int))].dropna()
    ticks = np.interp(np.linspace(0, len(curve) - 1, _TICKS), range(len(curve)), curve.index)
    rising = np.sign(row["effect"]) * curve["effect"]
    return {
        "raises": row["effect"] > 0,
        "turns": (rising.cummax() - rising).max() > abs(row["effect"]) / 3,
        "sentence": re.sub(r"(?<=\d) (?=m\b)", "\N{NO-BREAK SPACE}", driver_in_words(row)),
        "meaning": translated(describe(row["metric"])["meaning"].iloc[0]).replace("`", ""),
        "curve": curve[["effect", "low", "high"]].round(1).to_dict("list")
        | {"label": translated(row["label"]), "ticks": [quantity(t, row["unit"]) for t in ticks]},
    }
