"""Each answer as a sentence and a table that fit a terminal. The written file has the rest."""

import textwrap
from collections.abc import Sequence

import pandas as pd
import typer

from geoposs.report.legends import unfronted, with_sign
from geoposs.report.wording import money_name, number, percent
from geoposs.valuation.outputs.answers import (
    answer_theme,
    caption_of,
    contrast,
    label_column,
    question_of,
)
from geoposs.valuation.valuation import Valuation

_ROWS, _LETTERS, _WIDTH = 40, 56, 100
_PRICES = ("value", "lower", "upper")


def show(answer: pd.DataFrame, valuation: Valuation, level: float) -> None:
    digests = {
        "homes": _homes,
        "under": _under,
        "summarise": _summarise,
        "change": _change,
        "index": _index,
        "drivers": _drivers,
        "backtest": _backtest,
    }
    digests[str(question_of(answer))](answer, valuation, f"The {percent(level)} ranges")


def _homes(answer: pd.DataFrame, valuation: Valuation, ranges: str) -> None:
    notes = [name for name in ("assumed", "flag") if answer[name].notna().any()]
    shown = answer.filter([label_column(answer), "dwelling_type", "area", *_PRICES, *notes])
    _show([*_subject(answer, valuation), f"{ranges} are for one sale"], _in_round_money(shown))


def _under(answer: pd.DataFrame, valuation: Valuation, ranges: str) -> None:
    counts = _with_homes(answer)["verdict"].value_counts(sort=False)
    shown = pd.DataFrame({"segments": counts, "%": 100 * counts / counts.sum()})
    sentences = [*_subject(answer, valuation), f"{ranges} decide the verdict"]
    _show([*sentences, "To see where they are, use --plot or -o"], shown)


def _summarise(answer: pd.DataFrame, valuation: Valuation, ranges: str) -> None:
    shown = _in_round_money(_with_homes(answer).sort_values("value", ascending=False))
    shown = shown[[*_PRICES, "sales", "change"]].rename(columns={"change": "% in a year"})
    _show([*_subject(answer, valuation), f"{ranges} run from lower to upper"], shown)


def _change(answer: pd.DataFrame, valuation: Valuation, ranges: str) -> None:
    shown = _with_homes(answer).sort_values("change", ascending=False)
    sentences = [*_subject(answer, valuation), f"{ranges} run from low to high, in per cent"]
    _show(sentences, shown.filter(["name", "change", "low", "high", "pace"]))


def _index(answer: pd.DataFrame, valuation: Valuation, ranges: str) -> None:
    caption = caption_of(valuation)
    price = caption.priced(money_name(valuation.streets))
    sentences = [f"The index follows the reference home: {caption.home}"]
    sentences += ["It is 100 in the latest period", f"{ranges} run from lower to upper"]
    shown = _in_round_money(answer, ["value_money"])
    _show(sentences, shown.rename(columns={"value_money": price}))


def _drivers(answer: pd.DataFrame, valuation: Valuation, ranges: str) -> None:
    def effect(row: pd.Series) -> str:
        figures = (with_sign(round(row[name], 1), 9) for name in ("effect", "low", "high"))
        return "" if pd.isna(row["effect"]) else "{}% ({} to {})".format(*figures)

    rows = [(effect(row), contrast(row), row["verdict"]) for _, row in answer.iterrows()]
    shown = pd.DataFrame(rows, answer.index, ["effect", "metric", "verdict"])
    sentences = [
        "How the price of the same home differs as a metric goes from low to high",
        f"{ranges} are in brackets",
        "Quote only the supported effects: the rest do not beat placebo maps",
    ]
    _show(sentences, shown.set_index("metric") if answer.index.name == "metric" else shown)


def _backtest(answer: pd.DataFrame, valuation: Valuation, ranges: str) -> None:
    ours, plain = (answer.iloc[row] for row in (0, 1))
    sentences = [
        f"The last year's {ours['sales']:,.0f} sales were valued from the earlier ones alone",
        "Leaving aside the move of the whole market, the average miss (cod) was "
        f"{ours['cod']:.1f}%, against {plain['cod']:.1f}% for plain comparable sales",
        f"{ranges} held {ours['coverage']:.0%} of the prices (coverage), or "
        f"{ours['coverage_given_level']:.0%} once that move is allowed for (given level)",
    ]
    _show(sentences, answer.rename(columns={"coverage_given_level": "given level"}), 2 * _ROWS)


def _in_round_money(table: pd.DataFrame, columns: Sequence[str] = _PRICES) -> pd.DataFrame:
    """To three digits, as on the maps. More would claim a precision that no value has."""
    return table.assign(**{name: table[name].map(number, na_action="ignore") for name in columns})


def _subject(answer: pd.DataFrame, valuation: Valuation) -> list[str]:
    """What the answer's map would be headed with."""
    theme = answer_theme(answer, valuation)
    return [] if theme is None else [theme.title, theme.note]


def _with_homes(answer: pd.DataFrame) -> pd.DataFrame:
    return answer[~unfronted(answer)]


def _show(sentences: Sequence[str], table: pd.DataFrame, most: int = _ROWS) -> None:
    text = _printable(". ".join(filter(None, sentences)))
    typer.echo(textwrap.fill(f"{text}.", _WIDTH) + "\n")
    count, half = len(table), most // 2
    table = pd.DataFrame(table if count <= most else table.iloc[[*range(half), *range(-half, 0)]])
    cells = pd.DataFrame({name: _cells(values) for name, values in table.items()})
    lines = cells.set_axis(table.index).rename(index=_short).to_string().splitlines()
    if count > most:
        lines.insert(-half, f"... and {count - most:,} more rows, which -o writes to a file")
    typer.echo("\n".join(_printable(line).rstrip() for line in lines))


def _cells(values: pd.Series) -> list[str]:
    """A column's numbers all have as many decimals."""
    form = _short
    if values.dtype.kind in "iuf":
        largest = values.abs().max() if values.dtype.kind == "f" else float("inf")
        form = f"{{:z,.{0 if largest >= 1000 else 1 if largest >= 2 else 2}f}}".format
    return ["" if pd.isna(value) else form(value) for value in values]


def _short(cell: object) -> str:
    text = _printable(str(cell))
    return text if len(text) <= _LETTERS else f"{text[: _LETTERS - 1]}…"


def _printable(text: str) -> str:
    """A terminal would obey the control characters in a name."""
    return "".join(letter if letter.isprintable() else " " for letter in text)
