"""Renew the translations' catalogues from the source: python docs/make_catalogues.py

New messages get an empty translation, and those that are no longer said are dropped.
"""

import ast
import re
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

import numpy as np
from babel.messages import Catalog
from babel.messages.pofile import write_po

import geoposs
from geoposs.data_schemas import geopackage, impact, sales, streets
from geoposs.data_schemas.schema import Layer
from geoposs.display.wording import spoken_unit
from geoposs.io.sales.vocabulary import AREA_UNITS
from geoposs.language import ENGLISH, LANGUAGES, catalogue, message_of
from geoposs.metrics.kinds import _WORDS as KIND_WORDS
from geoposs.sales.addresses import locating

Message = str | tuple[str, str]

PACKAGE = Path(geoposs.__file__).parent
HEADER = "# The sentences of geoposs. They were translated from English by a language model."
_IN_A_PAGE = re.compile(r'\b(?:say\("([^"]+)"|say(?:Count|_count)\("([^"]+)", "([^"]+)")')
_FLAG = re.compile(r"^[\w.]*(flags?|faults)\[")
#: English words that answers and stored valuations hold, by the module that declares them.
CONSTANTS = {
    "audit.chasing": "CHASED NO_SIGN PARTLY_TESTED",
    "audit.standard": "VERDICTS",
    "audit.study": "ALL BY_VALUE USED",
    "market.effects.curves": "SUPPORTED UNSTABLE JOINT RELATED SUGGESTIVE LOCAL UNDETECTED "
    "LIKE_LOCATION UNTESTED",
    "metrics": "FAMILIES",
    "metrics.layers.tally": "STRAY REMOTE",
    "sales.addresses.doubts": "NEARLY OTHER_TOWN BY_ZONE",
    "sales.homes": "_NO_NUMBER",
    "steps.partition.parts": "FORM PLACEBO BEYOND NEARBY BOTH OF_A_FAMILY",
    "valuation.questions.backtest": "_COMPASS",
    "valuation.questions.budgets": "VERDICTS",
    "valuation.questions.impact": "VERDICTS",
    "valuation.questions.partition": "NOTHING_TO_FORETELL",
    "valuation.questions.scenarios": "OUTCOMES",
    "valuation.questions.time": "PACES",
}
FAILURES = (locating._UNMATCHED, locating._ELSEWHERE, locating._UNKNOWN_ZONE, locating._CENTRE)
#: Such words that are put together as the program runs.
COMPOSED = (
    *("in thousands", "in millions", "empty", "filled", "street", "number", "postcode", "town"),
    *("zone", "drivers", "uncertainty", "change", "support", "clusters", "mix", "kind", "other"),
    *(
        "stable in space",
        "stable in time",
        "districts",
        "neighbourhoods",
        "comparables",
        "price",
        "like the city as a whole",
    ),
    *("value group", "area", "segments", "index"),
    *(f"{why}, so not valued" for why in FAILURES),
    *(
        f"{{}} times {way} than like homes, {where}"
        for way in ("cheaper", "dearer")
        for where in ("under {}", "over {}", "where {} is {}")
    ),
)


def messages() -> dict[Message, str]:
    """Each message, with the first file that says it."""
    found: dict[Message, str] = {}
    for path in sorted(PACKAGE.rglob("*")):
        said: Iterator[Message] | list[Message] = []
        if path.suffix == ".py" and path.parent.name != "language":
            said = _in_python(ast.parse(path.read_text("utf-8")))
        elif path.suffix in (".js", ".html"):
            calls = _IN_A_PAGE.findall(path.read_text("utf-8"))
            said = [alone or (one, several) for alone, one, several in calls]
        for message in said:
            found.setdefault(message, path.relative_to(PACKAGE).as_posix())
    for text in ("{others} and {last}", *map(message_of, _stored())):
        found.setdefault(text, "")
    return {message: path for message, path in found.items() if message}


def _in_python(tree: ast.AST) -> Iterator[Message]:
    """Python 3.11 hides a call within an f-string from Babel's own extractor."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.args:
            first = _text(node.args[0])
            if node.func.id == "say":
                yield first
            elif node.func.id == "say_count":
                yield first, _text(node.args[1])
            elif node.func.id in ("phrase", "Reason") and not first.startswith("{}"):
                yield message_of(first)
        elif isinstance(node, ast.Call) and ast.unparse(node.func) == "tally.keep":
            yield message_of(_text(node.args[-1]))
        elif isinstance(node, ast.Assign) and _FLAG.search(ast.unparse(node.targets[0])):
            yield message_of(_text(node.value))


def _text(node: ast.expr) -> str:
    if isinstance(node, ast.JoinedStr):
        return "".join(_text(part) or "{}" for part in node.values)
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""


def _stored() -> Iterator[str]:
    yield from (
        *COMPOSED,
        *FAILURES,
        *AREA_UNITS,
        *(word for pair in KIND_WORDS.values() for word in pair),
    )
    for module, names in CONSTANTS.items():
        for name in names.split():
            words = getattr(import_module(f"geoposs.{module}"), name)
            yield from np.ravel(words).tolist()
    for metric in geoposs.metrics.catalogue(metrics=["all", "momepy"]).itertuples():
        yield from (metric.label, metric.meaning, metric.theme, spoken_unit(metric.unit))
    declared = (
        each for module in (geopackage, impact, sales, streets) for each in vars(module).values()
    )
    for layer in declared:
        if isinstance(layer, Layer) and layer not in (geopackage.RUN, sales.SALES):
            yield from (layer.name, layer.meaning)
            for column in layer.columns:
                yield from (column.label, spoken_unit(column.unit))


def main() -> None:
    found = messages()
    for language in LANGUAGES:
        if language != ENGLISH:
            old = catalogue(language)
            new = Catalog(language, header_comment=HEADER, project="geoposs", fuzzy=False)
            # The page chooses between two forms. Babel's own rules add a third, for millions.
            new.mime_headers = [("Plural-Forms", old.plural_forms)]
            new.creation_date = new.revision_date = old.creation_date
            new.last_translator, new.language_team = "a language model", language
            for message, path in found.items():
                text = old[message].string if message in old else None
                new.add(message, text, locations=[(path, None)] * bool(path))
            with (PACKAGE / f"language/templates/{language}.po").open("wb") as file:
                write_po(file, new, width=100)
            print(language, sum(not (m.string and all(m.string)) for m in new), "to translate")


if __name__ == "__main__":
    main()
