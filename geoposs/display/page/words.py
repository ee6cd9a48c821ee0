"""What the page says in the same words whichever home a reader picks."""

from typing import Any

import pandas as pd

from geoposs.display.summary import summary_lines
from geoposs.display.wording import percent, quantity
from geoposs.storage.handover import FEWEST_SALES, public_summary
from geoposs.valuation.questions.drivers import SMOOTH
from geoposs.valuation.valuation import Valuation


def place_name(valuation: Valuation) -> str | None:
    noted = valuation.parameters
    return "a simulated town" if noted.get("simulated") else noted["town"]


def report_words(
    valuation: Valuation, backtest: pd.DataFrame | None, private: bool
) -> dict[str, Any]:
    summary = public_summary(valuation.summary) if private else valuation.summary
    return {
        "summary": summary,
        "parameters": valuation.parameters,
        "lines": summary_lines(summary),
        "themes": [_theme(theme) for theme in summary["themes"]],
        "trust": _trust(summary, backtest),
        "backtest": None if backtest is None else backtest.reset_index().to_dict("records"),
        "fewest": FEWEST_SALES,
    }


def _theme(theme: dict[str, Any]) -> dict[str, Any]:
    """A theme's effect as a comparison of two streets, which cannot be read backwards."""
    start, end = (quantity(theme[key], theme["unit"]) for key in ("from", "to"))
    label = theme["label"][:1].lower() + theme["label"][1:]
    size = f"{abs(theme['effect']):.1f}% {'more' if theme['effect'] > 0 else 'less'}"
    sentence = f"The same home is worth {size} where the {label} is {end} than where it is {start}."
    return theme | {"sentence": sentence, "is_smooth": theme.get("verdict") == SMOOTH}


def _trust(summary: dict[str, Any], backtest: pd.DataFrame | None) -> str:
    if backtest is not None:
        ours, plain = (
            backtest.loc[("all", "all", method)] for method in ("geoposs", "comparables")
        )
        return (
            f"When the last year's {ours['sales']:,.0f} sales were valued from the earlier ones "
            f"alone, {ours['coverage']:.0%} sold within the {percent(summary['level'])} range "
            f"given for that home, and values were off by {ours['cod']:.1f}% on average, against "
            f"{plain['cod']:.1f}% for comparing with nearby sales (both leaving aside the move of "
            "the market as a whole)."
        )
    holdout = summary["trial"]
    half, most = (percent(round(holdout[key], 2)) for key in ("half", "nine_in_ten"))
    months = max(1, round(12 * holdout["years"]))
    which = f" of the last {months} months" if holdout["years"] else ""
    aside = ", leaving aside the move of the market as a whole" if holdout["years"] else ""
    return (
        f"As a test, {holdout['sales']:,} sales{which} were hidden and then valued: half came "
        f"within {half} of the price paid, and nine in ten within {most}{aside}."
    )
