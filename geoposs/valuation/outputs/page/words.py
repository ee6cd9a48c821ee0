"""What the page says in the same words whichever home a reader picks."""

import re
from typing import Any

import pandas as pd

from geoposs.report.wording import percent, quantity
from geoposs.valuation.drivers.tables import SMOOTH
from geoposs.valuation.outputs.page.places import FEWEST_SALES
from geoposs.valuation.result import Result
from geoposs.valuation.summary import direction, summary_lines

_TOWN_COLUMNS = ("nom_commune", "commune", "town", "city", "town/city", "municipality", "addr:city")
# A town names the page if it holds this share of the rows.
_MOST_OF_THEM = 0.8
_DRIVERS_SHOWN = 6


def town_column(frame: pd.DataFrame) -> Any:
    """The column that seems to say which town each row is in, or None."""
    columns = {str(column).lower(): column for column in frame.columns}
    return next((columns[name] for name in _TOWN_COLUMNS if name in columns), None)


def place_name(result: Result) -> str | None:
    if result.parameters.get("simulated"):
        return "a simulated town"
    for frame in (result.sales, result.streets):
        if frame is None or (column := town_column(frame)) is None:
            continue
        counts = frame[column].dropna().astype(str).value_counts()
        # The French register calls each district a town: "Paris 11e Arrondissement", "PARIS 11".
        counts = counts.groupby(lambda name: re.sub(r"\s+\d.*", "", name).strip()).sum()
        for name in counts.index[counts >= _MOST_OF_THEM * len(frame)]:
            if name[:1].isalpha():  # and so no code
                return name.title() if name.isupper() else name
    return None


def report_words(result: Result, backtest: pd.DataFrame | None, private: bool) -> dict[str, Any]:
    summary: dict[str, Any] = {"segments": len(result.streets)} | result.summary
    if private and "reading" in summary:  # the reader's notes may quote a row
        summary["reading"] = summary["reading"] | {"notes": []}
    return {
        "summary": summary,
        "parameters": result.parameters,
        "lines": summary_lines(summary),
        "themes": [_theme(theme) for theme in summary.get("themes", [])],
        "drivers": [
            driver | {"direction": direction(driver["trend"])}
            for driver in summary.get("drivers", [])[:_DRIVERS_SHOWN]
        ],
        "trust": _trust(result, backtest),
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


def _trust(result: Result, backtest: pd.DataFrame | None) -> str | None:
    summary = result.summary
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
    if "trial" in summary:
        trial = summary["trial"]
        half, most = (percent(round(trial[key], 2)) for key in ("half", "nine_in_ten"))
        months = max(1, round(12 * trial["years"]))
        which = f" of the last {months} months" if trial["years"] else ""
        aside = ", leaving aside the move of the market as a whole" if trial["years"] else ""
        return (
            f"As a test, {trial['sales']:,} sales{which} were hidden and then valued: half came "
            f"within {half} of the price paid, and nine in ten within {most}{aside}."
        )
    if "rmsd" not in summary:
        return None
    verdict = "against" if summary["rmsd"] < summary["baseline_rmsd"] else "no better than the"
    where = "" if "held_out" in result.streets else " (in the town where it was made)"
    return (
        f"In areas that were hidden from it{where}, the model was typically off by "
        f"{summary['rmsd']:.2f} price classes, {verdict} {summary['baseline_rmsd']:.2f} of giving "
        "every street the average."
    )
