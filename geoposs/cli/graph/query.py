"""`geoposs graph query`."""

import json
import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from geoposs.cli.graph.tables import AsJson, match
from geoposs.errors import InputError

if TYPE_CHECKING:
    from geoposs.graphs import Network


def query(
    network: Annotated[Path, typer.Argument(help="A file that `geoposs graph learn` wrote.")],
    target: Annotated[str, typer.Argument(help="The attribute to ask about.")],
    evidence: Annotated[
        list[str] | None,
        typer.Argument(
            help="What is known: a=x, a set a=x,y, or graded a=x:1,y:0.4. A measure of streets "
            "also takes a number or a range: a=150, a=100..300, a=..200 or a=200.."
        ),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Print the degree of each value of an attribute, given some evidence."""
    from geoposs.graphs import Network
    from geoposs.graphs.data.bins import figure

    model = Network.load(network)
    known = dict(_observation(text, model) for text in evidence or [])
    if len(known) < len(evidence or []):
        raise InputError("An attribute is given twice. For a set of values, write a=x,y.")
    answer = model.answer([match(target, model.attributes, "attribute")], known)
    if as_json:
        typer.echo(json.dumps(answer.iloc[:, -1].to_dict(), ensure_ascii=False))
    else:
        formats = {"from": figure, "to": figure, answer.columns[-1]: "{:.4g}".format}
        typer.echo(answer.reset_index().to_string(index=False, formatters=formats))


def _observation(text: str, network: "Network") -> tuple[Any, Any]:
    written, equals, listed = text.partition("=")
    if not equals:
        raise InputError(f"Write evidence as attribute=value; got {text!r}.")
    name = match(written, network.attributes, "attribute")
    domain = network.domains[name]
    texts = set(map(str, domain))
    if listed == "?" and listed not in texts:
        return name, None
    if name in network.bins.index and re.search(r"\d", listed) and ":" not in listed:
        return name, listed
    grades = {}
    for part in [listed] if listed in texts else re.split("[,|]", listed.strip("{}")):
        graded = None if part in texts else re.fullmatch(r"(.*):(\d*\.?\d+)", part)
        value, degree = graded.groups() if graded else (part, "1")
        grades[match(value, domain, f"value of {name!r}")] = float(degree)
    return name, grades
