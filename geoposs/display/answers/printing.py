"""Each answer as a sentence and a table that fit a terminal. The written file has the rest."""

import textwrap

import pandas as pd

from geoposs.display.answers.catalogue import question_of
from geoposs.display.wording import OUR_WORDS, Caption
from geoposs.language import formatted, say_count, translated

_LETTERS, _WIDTH = 56, 100


def printed(answer: pd.DataFrame, caption: Caption) -> str:
    in_words = question_of(answer).printed
    assert in_words is not None, "every question that has a command declares its text"
    sentences, table, most = in_words(answer, caption)
    text = _printable(". ".join(filter(None, sentences)))
    if table.empty:
        return textwrap.fill(f"{text}.", _WIDTH)
    count, half = len(table), most // 2
    table = pd.DataFrame(table if count <= most else table.iloc[[*range(half), *range(-half, 0)]])
    cells = pd.DataFrame({name: _cells(values) for name, values in table.items()})
    for level in {*table.index.names} & {*OUR_WORDS}:
        table = table.rename(index=translated, level=level)
    lines = cells.set_axis(table.index).rename(index=_short).to_string().splitlines()
    if count > most:
        more = say_count(
            "... and {count} more row, which -o writes to a file",
            "... and {count} more rows, which -o writes to a file",
            count - most,
        )
        lines.insert(-half, more)
    rows = "\n".join(_printable(line).rstrip() for line in lines)
    return f"{textwrap.fill(f'{text}.', _WIDTH)}\n\n{rows}"


def _cells(values: pd.Series) -> list[str]:
    """A column's numbers all have as many decimals."""
    if values.dtype.kind in "iuf":
        largest = values.abs().max() if values.dtype.kind == "f" else float("inf")
        spec = f"z,.{0 if largest >= 1000 else 1 if largest >= 2 else 2}f"
        return ["" if pd.isna(value) else formatted(value, spec) for value in values]
    cells = map(translated, values) if values.name in OUR_WORDS else values
    return ["" if pd.isna(cell) else _short(cell) for cell in cells]


def _short(cell: object) -> str:
    text = _printable(str(cell))
    return text if len(text) <= _LETTERS else f"{text[: _LETTERS - 1]}…"


def _printable(text: str) -> str:
    """A terminal would obey the control characters in a name."""
    return "".join(
        letter if letter.isprintable() or letter in "\xa0\u202f" else " " for letter in text
    )
