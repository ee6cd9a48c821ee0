"""The answers of `ratio_study` and `backtest`."""

from typing import TYPE_CHECKING, Any

import pandas as pd

from geoposs.audit.chasing import CHASED, NO_SIGN, PARTLY_TESTED, TOLERATED
from geoposs.audit.standard import CONFIDENCE, FAILS, IN_DOUBT, TOO_EVEN, TOO_FEW
from geoposs.audit.study import ALL, LIMITS
from geoposs.display.answers.question import Printed, Question, in_figures, indexed, one_of
from geoposs.display.wording import Caption, capitalised, date_in_words, percent, titled
from geoposs.language import in_language, phrase, say, translated

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_ROWS = 31
_METHODS = {"geoposs": "geoposs", "comparables": phrase("Plain comparable sales")}
_STATISTICS = {
    "median_ratio": phrase("Median of value over price"),
    "cod": phrase("Average miss, in per cent (the assessors' COD)"),
    "prd": phrase("Price-related differential (PRD)"),
    "prb": phrase("Price-related bias (PRB)"),
    "vei": phrase("Vertical equity indicator (VEI), in per cent"),
    "mean_ratio": phrase("Mean of value over price"),
    "weighted_mean_ratio": phrase("Sum of the values over sum of the prices"),
    "horizontal": phrase("Differences between like homes that prices do not bear out, in per cent"),
    "rmse": phrase("Root mean squared error of log prices"),
    "coverage": phrase("Share of sales within their range"),
    "coverage_given_level": phrase("Share within their range, given the market's level"),
}
_DECIMALS = {"median_ratio": 3, "cod": 1, "prd": 3, "prb": 3, "vei": 1}
_MARKS = {FAILS: "!", IN_DOUBT: "?", TOO_EVEN: "<", TOO_FEW: "~"}
_MEANINGS = {
    FAILS: phrase("fails the standard"),
    IN_DOUBT: phrase("lies outside the standard's limits, but not surely"),
    TOO_EVEN: phrase("may be low because the values follow the prices"),
    TOO_FEW: phrase("has too few sales to judge"),
}
_CHASING = {
    CHASED: phrase("The values chase the sales, so these figures do not hold for unsold homes"),
    NO_SIGN: phrase("There is no sign of sales chasing"),
    PARTLY_TESTED: phrase("Sales chasing was only partly tested: the values do not copy prices"),
    TOO_FEW: phrase("There are too few sales to test for sales chasing"),
}
_UNTESTED = {
    "later_over_earlier": phrase(
        "Later sales were not compared with earlier ones, which needs --at and 30 sales in the "
        "year on each side of it"
    ),
    "sold_over_unsold": phrase(
        "Sold homes were not compared with unsold ones, which needs --earlier and 30 of each"
    ),
}
# The lowest and the highest of so many groups by value, and one between.
_PARTS = {
    2: (phrase("Lowest half by value"), phrase("Highest half"), ""),
    4: (phrase("Lowest quarter by value"), phrase("Highest quarter"), phrase("Quarter {}")),
    10: (phrase("Lowest tenth by value"), phrase("Highest tenth"), phrase("Tenth {}")),
}
_GROUPS = (phrase("Lowest group by value"), phrase("Highest group"), phrase("Group {}"))


@in_language
def plot_ratio_study(
    study: pd.DataFrame,
    column: str | None = None,
    *,
    ax: "Axes | None" = None,
    legend: bool = True,
    language: str | None = None,
    **options: Any,
) -> "Axes":
    """Draw one `column` of a ratio study with its intervals, against the standard's limits.

    `ax`, `legend`, `language` and the `options` are those of `Valuation.plot`.

    >>> study = geoposs.ratio_study(valuation, "price", sales=town.sales)
    >>> geoposs.plot_ratio_study(study, "cod").get_title("left")
    'Values against sale prices'
    """
    from geoposs.display.figures.style import Style

    style = Style.of(options, legend=legend)
    return _study_chart(study, pd.DataFrame(), Caption(), column, ax=style.axes(ax), style=style)


def _study_chart(
    study: pd.DataFrame, streets: pd.DataFrame, caption: Caption, column: Any, **look: Any
) -> "Axes":
    rows = indexed(study, ["group"]).reset_index()
    rows["series"] = rows["roll"].map(str) if "roll" in rows else say("Values")
    if "trimmed" in rows:
        rows["series"] += rows["trimmed"].map({True: f", {say('trimmed')}", False: ""})
    rows["by"] = "value group" if study.attrs.get("by_value") else "area"
    rows.loc[rows["group"].astype(object) == ALL, "by"] = ALL
    column = one_of(column, list(_STATISTICS), study)
    limits = study.attrs.get("limits", LIMITS)
    return _chart(
        rows, column, limits.get(column), say("Values against sale prices"), _notes(study), **look
    )


def _backtest_chart(
    table: pd.DataFrame, streets: pd.DataFrame, caption: Caption, column: Any, **look: Any
) -> "Axes":
    column = one_of(column, list(dict.fromkeys(["cod", *_STATISTICS])), table)
    rows = indexed(table, ["by", "group", "method"]).reset_index()
    rows["series"] = rows["method"].replace(_METHODS).map(translated)
    notes = [say("The last year's sales, valued from the earlier ones alone")]
    title = say("How well later sales were foreseen")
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
        notes = [
            *notes,
            say(
                "The {shown} groups with most sales, of {all:,}", shown=len(largest), all=len(areas)
            ),
        ]
    figures = [column, f"{column}_low", f"{column}_high"]
    series = {
        str(name): groups[["by", "group"]].merge(part, "left").reindex(columns=figures).to_numpy()
        for name, part in rows.groupby("series", sort=False)
    }
    labels = [_label(by, group, count) for by, group in groups[["by", "group"]].to_numpy()]
    look |= {"title": title, "x_label": translated(_STATISTICS[column]), "note": ". ".join(notes)}
    return side_by_side(series, labels, band, **look)


def _label(by: str, group: Any, count: int) -> str:
    if by != "value group":
        return say("All sales") if by == ALL else capitalised(str(translated(group)))
    lowest, highest, inner = _PARTS.get(count, _GROUPS)
    return translated({1: lowest, count: highest}.get(group, inner.format(group)))


def _notes(study: pd.DataFrame) -> list[str]:
    day, level = study.attrs.get("date"), percent(study.attrs.get("level", CONFIDENCE))
    prices = (
        say("Prices are adjusted to {day}", day=date_in_words(day))
        if day
        else say("Prices are as paid")
    )
    return [prices, say("Intervals are at {level}", level=level)]


def _marked(study: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """The figures with a mark for each verdict that is not plain, and what the marks mean."""
    table = study.filter(["sales", "outliers"])
    for name, decimals in _DECIMALS.items():
        figures = in_figures(study[name], f"z.{decimals}f").fillna("")
        marks = study[f"{name}_verdict"].map(lambda verdict: _MARKS.get(verdict, " "))
        table[name.removesuffix("_ratio")] = figures.astype(str) + marks
    found = study.filter(like="_verdict").to_numpy().ravel().tolist()
    key = [
        f"{mark} {translated(_MEANINGS[each])}" for each, mark in _MARKS.items() if each in found
    ]
    if not key:
        return table, say("All meet the standard")
    return table, say("A figure with {marks}", marks=say("; with ").join(key))


def _study_printed(study: pd.DataFrame, caption: Caption) -> Printed:
    table, key = _marked(study)
    sentences = [*_notes(study), say("To see them, use --plot or -o"), key, *_findings(study)]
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
            say(
                "The mean ratio is {mean_ratio:.3f}, or {weighted_mean_ratio:.3f} when weighted by "
                "price",
                **row,
            )
        ]
        if pd.notna(row.get("horizontal")):
            said.append(
                say(
                    "Like homes differ in value by {horizontal:.1f}% that their prices do not bear "
                    "out ({verdict})",
                    horizontal=row["horizontal"],
                    verdict=translated(row["horizontal_verdict"]),
                )
            )
        said.append(translated(_CHASING[row["chasing_verdict"]]))
        said += _signs(row) if row["chasing_verdict"] == CHASED else []
        if row["chasing_verdict"] in (NO_SIGN, PARTLY_TESTED):
            said += [translated(why) for name, why in _UNTESTED.items() if pd.isna(row.get(name))]
        found += [titled(str(row["roll"]), said[0]) if "roll" in row else said[0], *said[1:]]
    if capped := study["capped"].groupby(level="group", observed=True).any().sum():
        found.append(
            say("Trimming met its cap of a tenth in {groups} of the groups", groups=capped)
        )
    return found


def _signs(row: pd.Series) -> list[str]:
    """The tests that show the values to chase the sales."""
    sizes = row.reindex(list(TOLERATED)).astype(float)
    signs = {
        "bunched": say(
            "{bunched:.0f}% of the ratios are bunched at one level, beyond what their spread "
            "explains",
            **sizes,
        ),
        "later_over_earlier": say(
            "Sales after the values' day are missed by {later_over_earlier:.1f} times as much",
            **sizes,
        ),
        "sold_over_unsold": say(
            "Sold homes were revised {sold_over_unsold:.1f} times as much as unsold ones", **sizes
        ),
    }
    return [words for name, words in signs.items() if sizes[name] > TOLERATED[name]]


def _backtest_printed(answer: pd.DataFrame, caption: Caption) -> Printed:
    ours, plain = (answer.iloc[row] for row in (0, 1))
    table, key = _marked(answer)
    sentences = [
        say("The last year's {sales:,.0f} sales were valued from the earlier ones alone", **ours),
        say(
            "Leaving aside the move of the whole market, the average miss (cod) was {ours:.1f}%, "
            "against {plain:.1f}% for plain comparable sales",
            ours=ours["cod"],
            plain=plain["cod"],
        ),
        say(
            "The {level} ranges held {held:.0%} of the prices (coverage), or {given:.0%} once that "
            "move is allowed for",
            level=caption.level,
            held=ours["coverage"],
            given=ours["coverage_given_level"],
        ),
        key,
    ]
    return Printed(sentences, table.assign(coverage=answer["coverage"]), 80)


RATIO_STUDY = Question(columns=("sales",), figure=_study_chart, printed=_study_printed)
BACKTEST = Question(columns=("sales", "cod"), figure=_backtest_chart, printed=_backtest_printed)
