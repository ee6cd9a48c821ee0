"""What the page says in the same words whichever home a reader picks."""

from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from geoposs.display.answers.partition import story
from geoposs.display.legends import with_sign
from geoposs.display.summary import between_neighbours, summary_lines
from geoposs.display.wording import percent, quantity
from geoposs.storage.handover import public_study, public_summary
from geoposs.valuation.questions.partition import with_partition
from geoposs.valuation.valuation import Valuation


def place_name(valuation: Valuation) -> str | None:
    noted = valuation.parameters
    return "a simulated town" if noted.get("simulated") else noted["town"]


def report_words(
    valuation: Valuation, backtest: pd.DataFrame | None, private: bool
) -> dict[str, Any]:
    summary = with_partition(valuation)
    summary = public_summary(summary) if private else summary
    if private and backtest is not None:
        backtest = public_study(backtest)
    return {
        "summary": summary,
        "parameters": valuation.parameters,
        "lines": summary_lines(summary),
        "form": story(summary),
        "between_neighbours": between_neighbours(summary),
        "themes": _themes(valuation),
        "trust": _trust(summary, backtest),
        "backtest": None if backtest is None else backtest.reset_index().to_dict("records"),
        "set_aside": Counter(summary.get("rows_set_aside")) + Counter(summary["sales_set_aside"]),
    }


def _themes(valuation: Valuation) -> list[dict[str, Any]]:
    supported = valuation.drivers(by="metric").query("supported").reset_index()
    themes = [
        {
            "theme": theme,
            "share": rows["share"].sum(),
            "drivers": [_driver(valuation, row) for row in rows.to_dict("records")],
        }
        for theme, rows in supported.groupby("theme")
    ]
    return sorted(themes, key=lambda theme: -theme["share"])


def _driver(valuation: Valuation, row: dict[str, Any]) -> dict[str, Any]:
    """An effect as a comparison of two streets, which cannot be read backwards, and its curve."""
    start, end = (quantity(row[key], row["unit"]) for key in ("from", "to"))
    label = row["label"][:1].lower() + row["label"][1:]
    size = f"{abs(row['effect']):.1f}% {'more' if row['effect'] > 0 else 'less'}"
    sentence = f"The same home is worth {size} where the {label} is {end} than where it is {start}."
    return row | {"sentence": sentence, "curve": _sketch(valuation, row)}


def _sketch(valuation: Valuation, row: dict[str, Any]) -> dict[str, Any]:
    """The curve in a box of 100 by 100, with its knots evenly spaced, so that its tails show."""
    curve = valuation.curve(row["metric"])
    curve = curve.iloc[np.unique(np.linspace(0, len(curve) - 1, 40).astype(int))].dropna()
    x, top, bottom = np.linspace(0, 100, len(curve)), curve["high"].max(), curve["low"].min()
    y = 100 * (top - curve) / (top - bottom)

    def points(across: np.ndarray, down: pd.Series) -> str:
        return " ".join(f"{a:.1f},{b:.1f}" for a, b in zip(across, down, strict=True))

    ticks = np.linspace(0, len(curve) - 1, 5)
    return {
        "line": points(x, y["effect"]),
        "band": f"{points(x, y['low'])} {points(x[::-1], y['high'].iloc[::-1])}",
        "zero": round(100 * top / (top - bottom), 1),
        "ends": [f"{with_sign(each, 2)}%" for each in (top, bottom)],
        "ticks": [
            quantity(each, row["unit"]) for each in np.interp(ticks, range(len(x)), curve.index)
        ],
    }


def _trust(summary: dict[str, Any], backtest: pd.DataFrame | None) -> str:
    holdout = summary["trial"]
    half, most = (percent(round(holdout[key], 2)) for key in ("half", "nine_in_ten"))
    months = max(1, round(12 * holdout["years"]))
    which = f" of the last {months} months" if holdout["years"] else ""
    aside = ", leaving aside the move of the market as a whole" if holdout["years"] else ""
    held = ""
    if backtest is not None:
        ours = backtest.loc[("all", "all", "geoposs")]
        held = (
            " When the last year's sales were valued from the earlier ones "
            f"alone, {ours['coverage']:.0%} sold within the {percent(summary['level'])} range for "
            "one home."
        )
    return (
        f"As a test, {holdout['sales']:,} sales{which} were hidden and then valued: half came "
        f"within {half} of the price paid, and nine in ten within {most}{aside}.{held}"
    )
