"""Each answer as a sentence and a table that fit a terminal. The written file has the rest."""

import textwrap
from collections.abc import Sequence

import pandas as pd
import typer

from geoposs.report.legends import unfronted, with_sign
from geoposs.report.wording import money_name, number, percent, spoken_unit
from geoposs.valuation.outputs.answers import answer_theme, caption_of, label_column, question_of
from geoposs.valuation.valuation import Valuation

_ROWS, _LETTERS, _WIDTH = 40, 44, 100
_PRICES = ["value", "lower", "upper"]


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
    _show([*_subject(answer, valuation), f"{ranges} are for one sale"], shown)


def _under(answer: pd.DataFrame, valuation: Valuation, ranges: str) -> None:
    counts = _with_homes(answer)["verdict"].value_counts(sort=False)
    shown = pd.DataFrame({"segments": counts, "share": (counts / counts.sum()).map(percent)})
    _show([*_subject(answer, valuation), f"{ranges} decide the verdict"], shown)


def _summarise(answer: pd.DataFrame, valuation: Valuation, ranges: str) -> None:
    shown = _with_homes(answer).sort_values("value", ascending=False)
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
    _show(sentences, answer.rename(columns={"value_money": price}))


def _drivers(answer: pd.DataFrame, valuation: Valuation, ranges: str) -> None:
    def contrast(row: pd.Series) -> str:
        if pd.isna(row["from"]):
            return row["label"]
        start, end = (number(round(row[name], 6), 2) for name in ("from", "to"))
        return f"{row['label']}, {start} to {end} {spoken_unit(row['unit'])}".strip()

    def effect(row: pd.Series) -> str:
        figures = (with_sign(row[name], 2) for name in ("effect", "low", "high"))
        return "" if pd.isna(row["effect"]) else "{}% ({} to {})".format(*figures)

    rows = [(effect(row), contrast(row), row["verdict"]) for _, row in answer.iterrows()]
    shown = pd.DataFrame(rows, answer.index, ["effect", "metric", "verdict"])
    if answer.index.name == "metric":
        shown = shown.set_index("metric")
    sentences = ["How the price of the same home differs as a metric goes from low to high"]
    _show([*sentences, f"{ranges} are in brackets", "Quote only supported effects"], shown)


def _backtest(answer: pd.DataFrame, valuation: Valuation, ranges: str) -> None:
    sentences = ["The last year's sales, valued from the earlier ones alone"]
    shown = answer.rename(columns={"coverage_given_level": "given level"})
    _show([*sentences, f"{ranges} are what coverage tests"], shown, 2 * _ROWS)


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
    typer.echo("\n".join(line.rstrip() for line in lines))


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
