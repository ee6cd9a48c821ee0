"""The answers of `ratio_study` and `backtest`."""

from typing import TYPE_CHECKING, Any

import pandas as pd

from geoposs.audit.chasing import CHASED, NO_SIGN, TOLERATED
from geoposs.audit.standard import CONFIDENCE, FAILS, IN_DOUBT, TOO_EVEN, TOO_FEW
from geoposs.audit.study import ALL, LIMITS
from geoposs.display.answers.question import Printed, Question, indexed, one_of
from geoposs.display.wording import UNSAID, Caption, capitalised, date_in_words, percent

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_ROWS = 31
_METHODS = {"geoposs": "geoposs", "comparables": "Plain comparable sales"}
_STATISTICS = {
    "median_ratio": "Median of value over price",
    "cod": "Average miss, in per cent (the assessors' COD)",
    "prd": "Price-related differential (PRD)",
    "prb": "Price-related bias (PRB)",
    "vei": "Vertical equity indicator (VEI), in per cent",
    "mean_ratio": "Mean of value over price",
    "weighted_mean_ratio": "Sum of the values over sum of the prices",
    "horizontal": "Differences between like homes that prices do not bear out, in per cent",
    "rmse": "Root mean squared error of log prices",
    "coverage": "Share of sales within their range",
    "coverage_given_level": "Share within their range, given the market's level",
}
_DECIMALS = {"median_ratio": 3, "cod": 1, "prd": 3, "prb": 3, "vei": 1}
_MARKS = {FAILS: "!", IN_DOUBT: "?", TOO_EVEN: "<", TOO_FEW: "~"}
_MEANINGS = {
    FAILS: "fails the standard",
    IN_DOUBT: "lies outside it, but not surely",
    TOO_EVEN: "may be low because the values follow the prices",
    TOO_FEW: "has too few sales to judge",
}
_CHASING = {
    CHASED: "The values chase the sales, so these figures do not hold for unsold homes",
    NO_SIGN: "There is no sign of sales chasing",
    TOO_FEW: "There are too few sales to test for sales chasing",
}
_SIGNS = {
    "bunched": "{:.0f}% of the ratios are bunched at one level, beyond what their spread explains",
    "later_over_earlier": "Sales after the values' day are missed by {:.1f} times as much",
    "sold_over_unsold": "Sold homes were revised {:.1f} times as much as unsold ones",
}
_PARTS = {2: "half", 4: "quarter", 10: "tenth"}


def plot_ratio_study(
    study: pd.DataFrame, column: str | None = None, *, ax: "Axes | None" = None, **options: Any
) -> "Axes":
    """Draw one `column` of a ratio study with its intervals, against the standard's limits.

    The `options` are those of `Valuation.plot`.

    >>> study = geoposs.ratio_study(valuation, "price", sales=town.sales)
    >>> geoposs.plot_ratio_study(study, "cod").get_title("left")
    'Values against sale prices'
    """
    from geoposs.display.figures.style import Style

    style = Style.of(options)
    return _study_chart(study, pd.DataFrame(), UNSAID, column, ax=style.axes(ax), style=style)


def _study_chart(
    study: pd.DataFrame, streets: pd.DataFrame, caption: Caption, column: Any, **look: Any
) -> "Axes":
    rows = indexed(study, ["group"]).reset_index()
    rows["series"] = rows["roll"].map(str) if "roll" in rows else "Values"
    if "trimmed" in rows:
        rows["series"] += rows["trimmed"].map({True: ", trimmed", False: ""})
    rows["by"] = "value group" if study.attrs.get("by_value") else "area"
    rows.loc[rows["group"].astype(object) == ALL, "by"] = ALL
    column = one_of(column, list(_STATISTICS), study)
    limits = study.attrs.get("limits", LIMITS)
    return _chart(
        rows, column, limits.get(column), "Values against sale prices", _notes(study), **look
    )


def _backtest_chart(
    table: pd.DataFrame, streets: pd.DataFrame, caption: Caption, column: Any, **look: Any
) -> "Axes":
    column = one_of(column, list(dict.fromkeys(["cod", *_STATISTICS])), table)
    rows = indexed(table, ["by", "group", "method"]).reset_index()
    rows["series"] = rows["method"].replace(_METHODS)
    notes = ["The last year's sales, valued from the earlier ones alone"]
    title = "How well later sales were foreseen"
    return _chart(rows, column, LIMITS.get(column), title, notes, **look)


def _chart(
    rows: pd.DataFrame, column: str, band: Any, title: str, notes: list[str], **look: Any
) -> "Axes":
    """Where not all groups fit, the middle value groups go first, and then the smallest areas."""
    from geoposs.display.figures.answer_charts import rows_that_fit, side_by_side

    rows = rows[rows[column].notna()]
    groups = rows.drop_duplicates(["by", "group"])
    most, is_area = rows_that_fit(look["ax"], _MOST_ROWS), groups["by"] == "area"
    count = int((groups["by"] == "value group").sum())
    if (~is_area).sum() > most:
        groups = groups[(groups["by"] != "value group") | groups["group"].isin([1, count])]
    areas = groups.loc[groups["by"] == "area", "sales"]
    largest = areas.nlargest(max(most - len(groups) + len(areas), 0))
    groups = groups.drop(areas.index.difference(largest.index))
    if 0 < len(largest) < len(areas):
        notes = [*notes, f"The {len(largest)} groups with most sales, of {len(areas):,}"]
    figures = [column, f"{column}_low", f"{column}_high"]
    series = {
        str(name): groups[["by", "group"]].merge(part, "left").reindex(columns=figures).to_numpy()
        for name, part in rows.groupby("series", sort=False)
    }
    labels = [_label(by, group, count) for by, group in groups[["by", "group"]].to_numpy()]
    look |= {"title": title, "x_label": _STATISTICS[column], "note": ". ".join(notes)}
    return side_by_side(series, labels, band, **look)


def _label(by: str, group: Any, count: int) -> str:
    if by != "value group":
        return "All sales" if by == ALL else capitalised(str(group))
    part = _PARTS.get(count, "group")
    ends = {1: f"Lowest {part} by value", count: f"Highest {part}"}
    return ends.get(group, f"{part.capitalize()} {group}")


def _notes(study: pd.DataFrame) -> list[str]:
    day, level = study.attrs.get("date"), percent(study.attrs.get("level", CONFIDENCE))
    prices = f"Prices are adjusted to {date_in_words(day)}" if day else "Prices are as paid"
    return [prices, f"Intervals are at {level}"]


def _marked(study: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """The figures with a mark for each verdict that is not plain, and what the marks mean."""
    table = study.filter(["sales", "outliers"])
    for name, decimals in _DECIMALS.items():
        figures = study[name].map(f"{{:z.{decimals}f}}".format, na_action="ignore").fillna("")
        marks = study[f"{name}_verdict"].map(lambda verdict: _MARKS.get(verdict, " "))
        table[name.removesuffix("_ratio")] = figures.astype(str) + marks
    found = study.filter(like="_verdict").to_numpy().ravel().tolist()
    key = [f"{mark} {_MEANINGS[verdict]}" for verdict, mark in _MARKS.items() if verdict in found]
    return table, f"A figure with {'; with '.join(key)}" if key else "All meet the standard"


def _study_printed(study: pd.DataFrame, caption: Caption) -> Printed:
    table, key = _marked(study)
    sentences = [*_notes(study), "To see them, use --plot or -o", key, *_findings(study)]
    return Printed(sentences, table, 80)


def _findings(study: pd.DataFrame) -> list[str]:
    """What the table has no room for: the tests of the first group, and the cap on trimming."""
    rows = study.reset_index()
    rows = rows[rows["group"] == rows["group"].iloc[0]]
    found = []
    for _, row in (
        rows.drop_duplicates("roll").iterrows() if "roll" in rows else rows[:1].iterrows()
    ):
        said = [
            f"The mean ratio is {row['mean_ratio']:.3f}, or {row['weighted_mean_ratio']:.3f} when "
            "weighted by price"
        ]
        if pd.notna(row.get("horizontal")):
            said.append(
                f"Like homes differ in value by {row['horizontal']:.1f}% that their prices do not "
                f"bear out ({row['horizontal_verdict']})"
            )
        said.append(_CHASING[row["chasing_verdict"]])
        if row["chasing_verdict"] == CHASED:
            said += [
                words.format(row[n]) for n, words in _SIGNS.items() if row.get(n, 0) > TOLERATED[n]
            ]
        found += [f"{row['roll']}: {said[0]}" if "roll" in row else said[0], *said[1:]]
    if capped := study["capped"].groupby(level="group", observed=True).any().sum():
        found.append(f"Trimming met its cap of a tenth in {capped} of the groups")
    return found


def _backtest_printed(answer: pd.DataFrame, caption: Caption) -> Printed:
    ours, plain = (answer.iloc[row] for row in (0, 1))
    table, key = _marked(answer)
    sentences = [
        f"The last year's {ours['sales']:,.0f} sales were valued from the earlier ones alone",
        "Leaving aside the move of the whole market, the average miss (cod) was "
        f"{ours['cod']:.1f}%, against {plain['cod']:.1f}% for plain comparable sales",
        f"The {caption.range}s held {ours['coverage']:.0%} of the prices (coverage), or "
        f"{ours['coverage_given_level']:.0%} once that move is allowed for",
        key,
    ]
    return Printed(sentences, table.assign(coverage=answer["coverage"]), 80)


RATIO_STUDY = Question(columns=("sales",), figure=_study_chart, printed=_study_printed)
BACKTEST = Question(columns=("sales", "cod"), figure=_backtest_chart, printed=_backtest_printed)
