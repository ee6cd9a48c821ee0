"""`geoposs graph`: graphical models for any table, with no geometry."""

import json
import re
from collections.abc import Iterable
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from geoposs.errors import InputError
from geoposs.io.files import check_writable, replacing

if TYPE_CHECKING:
    import pandas as pd

    from geoposs.graphs import Network

app = typer.Typer(
    help="Learn and query networks, and classify, on tables with imprecise or missing values.",
    no_args_is_help=True,
)
FOLDS = 5

Table = Annotated[
    Path, typer.Argument(help="CSV, Excel or Parquet. A cell is a value, a set {a|b}, or unknown.")
]
Columns = Annotated[
    list[str] | None, typer.Option("--column", "-c", help="Use only this column. Repeatable.")
]
Dropped = Annotated[
    list[str] | None, typer.Option("--drop", help="Leave out a column. Repeatable.")
]
Unknown = Annotated[str, typer.Option(help="Marks an unknown value, as an empty cell does.")]
Weights = Annotated[str | None, typer.Option(help="The column that holds each row's weight.")]
Encoding = Annotated[str | None, typer.Option(help="The CSV file's encoding, if not UTF-8.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]


def _setting(text: str) -> Any:
    return typer.Option(help=text, rich_help_panel="Settings of one search")


@app.command()
def learn(
    table: Table,
    output: Annotated[Path, typer.Option("--output", "-o", help="The network's JSON file.")],
    search: Annotated[
        str, typer.Option(help="tree, greedy, annealing, independence or exhaustive.")
    ] = "tree",
    measure: Annotated[
        str, typer.Option(help="Such as d_mi or d_chi2; info_gain makes it probabilistic.")
    ] = "S_gain",
    require: Annotated[
        list[str] | None, typer.Option(help="An edge A,B that must be there.")
    ] = None,
    forbid: Annotated[list[str] | None, typer.Option(help="An edge A,B that must not.")] = None,
    columns: Columns = None,
    drop: Dropped = None,
    unknown: Unknown = "?",
    weights: Weights = None,
    encoding: Encoding = None,
    draw: Annotated[Path | None, typer.Option(help="Also draw it: a PNG, SVG or PDF.")] = None,
    as_json: AsJson = False,
    threshold: Annotated[float | None, _setting("tree, independence: the score to beat.")] = None,
    max_parents: Annotated[int | None, _setting("greedy: parents per attribute (2).")] = None,
    max_given: Annotated[int | None, _setting("independence: attributes given (2).")] = None,
    max_clique: Annotated[int | None, _setting("annealing: attributes per clique (3).")] = None,
    penalty: Annotated[float | None, _setting("annealing, exhaustive: per parameter (0).")] = None,
    steps: Annotated[int | None, _setting("annealing: graphs to try (5000).")] = None,
    seed: Annotated[int | None, _setting("annealing: the random seed (0).")] = None,
) -> None:
    """Learn a network from a table, save it and list its edges."""
    from geoposs import graphs

    settings = {"threshold": threshold, "max_parents": max_parents, "max_given": max_given}
    settings |= {"max_clique": max_clique, "penalty": penalty, "steps": steps, "seed": seed}
    chosen = _search(search, {name: value for name, value in settings.items() if value is not None})
    _check_outputs([output, draw], inputs=[table])
    if draw and draw.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise InputError(f"Cannot draw to {draw}. End its name in .png, .svg or .pdf.")
    frame = _read(table, encoding, columns, drop, keep=[weights])
    cases = graphs.ImpreciseTable(frame, unknown, weights=weights and _match(weights, frame))
    network = graphs.learn(
        cases,
        search=chosen,
        measure=measure,
        required=[_edge(text, cases.attributes) for text in require or []],
        forbidden=[_edge(text, cases.attributes) for text in forbid or []],
    )
    network.save(output)
    if draw:
        figure: Any = network.draw().figure
        with replacing(draw) as draft:
            figure.savefig(draft, dpi=150)

    facts = {"kind": network.kind, "directed": network.directed, "rows": len(cases)}
    facts |= {"distinct": len(cases.distinct()), "parameters": network.parameters}
    if as_json:
        typer.echo(json.dumps(facts | {"edges": network.edges}, ensure_ascii=False))
        return
    for first, second in network.edges:
        typer.echo(f"{first} {'->' if network.directed else '--'} {second}")
    typer.echo(
        f"A {network.kind} network of {len(network.edges):,} edges and {network.parameters:,} "
        f"parameters, from {len(cases):,} rows ({facts['distinct']:,} distinct), is in {output}."
    )


@app.command()
def query(
    network: Annotated[Path, typer.Argument(help="A file that `geoposs graph learn` wrote.")],
    target: Annotated[str, typer.Argument(help="The attribute to ask about.")],
    evidence: Annotated[
        list[str] | None,
        typer.Argument(help="What is known: a=x, a set a=x,y, or graded a=x:1,y:0.4."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Print the degree of each value of an attribute, given some evidence."""
    from geoposs.graphs import Network

    model = Network.load(network)
    known = dict(_observation(text, model) for text in evidence or [])
    if len(known) < len(evidence or []):
        raise InputError("An attribute is given twice. For a set of values, write a=x,y.")
    answer = model.query([_match(target, model.attributes, "attribute")], known)
    if as_json:
        typer.echo(json.dumps(answer.to_dict(), ensure_ascii=False))
    else:
        typer.echo(answer.reset_index().to_string(index=False, float_format="{:.4g}".format))


@app.command()
def classify(
    table: Table,
    target: Annotated[str, typer.Option("--target", "-t", help="The column with the class.")],
    predict: Annotated[Path | None, typer.Option(help="A table of new rows to classify.")] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="A CSV of the rows and their classes.")
    ] = None,
    selection: Annotated[str, typer.Option(help="Of attributes: add, remove or all.")] = "add",
    projection: Annotated[str, typer.Option(help="How tables are filled: pair or max.")] = "pair",
    columns: Columns = None,
    drop: Dropped = None,
    unknown: Unknown = "?",
    weights: Weights = None,
    encoding: Encoding = None,
    seed: Annotated[int, typer.Option(min=0, help="Of the cross-validation's folds.")] = 0,
    as_json: AsJson = False,
) -> None:
    """Train the naive possibilistic classifier, cross-validate it, and classify rows."""
    from geoposs.graphs import NaivePossibilisticClassifier
    from geoposs.graphs.classifier.validation import cross_validated_errors
    from geoposs.graphs.data.table import read_weights
    from geoposs.io.tables import read_table

    if predict and not output:
        raise InputError("--predict needs a place for its results. Add --output classes.csv.")
    _check_outputs([output], inputs=[table, predict])
    X = _read(table, encoding, columns, drop, keep=[target, weights])
    y = X.pop(_match(target, X))
    row_weights = read_weights(X.index, X.pop(_match(weights, X)) if weights else None)
    model = NaivePossibilisticClassifier(
        selection=selection, projection=projection, unknown=unknown
    )
    model.fit(X, y, row_weights)
    if output:
        rows = read_table(predict or table, encoding=encoding)
        # Only the selected attributes need be there; the others count as unknown.
        used = rows[[_match(name, rows) for name in model.selected_]]
        new = used.set_axis(model.selected_, axis=1).reindex(columns=X.columns)
        best = model.predict_possibility(new).max(axis=1)
        added = {f"predicted_{y.name}": model.predict(new), f"possibility_{y.name}": best}
        _write_csv(rows.assign(**added), output)

    error, baseline = cross_validated_errors(model, X, y, row_weights, folds=FOLDS, seed=seed)
    if as_json:
        facts = {"selected": model.selected_, "error": error, "majority_error": baseline}
        typer.echo(json.dumps(facts, ensure_ascii=False))
        return
    typer.echo(f"Attributes used: {', '.join(model.selected_) or 'none'}")
    if error is None or baseline is None:
        typer.echo(f"Fewer than {FOLDS} rows have a known class, so the error was not measured.")
    else:
        typer.echo(f"Error over {FOLDS} folds: {error:.1%} (most frequent class: {baseline:.1%})")


def _search(name: str, settings: dict[str, Any]) -> Any:
    from geoposs.graphs.limits import choose
    from geoposs.graphs.search.learning import SEARCHES

    search: Any = choose("search", name, SEARCHES)
    for setting in settings.keys() - {field.name for field in fields(search)}:
        option = setting.replace("_", "-")
        raise InputError(
            f"--{option} is no setting of --search {name}. See --help for whose it is."
        )
    return search(**settings)


def _check_outputs(outputs: list[Path | None], *, inputs: list[Path | None]) -> None:
    taken = {path.resolve() for path in inputs if path}
    for path in filter(None, outputs):
        if path.resolve() in taken:
            raise InputError(f"Writing {path} would replace a file in use. Choose another name.")
        check_writable(path)
        taken.add(path.resolve())


def _read(
    path: Path,
    encoding: str | None,
    columns: list[str] | None,
    drop: list[str] | None,
    *,
    keep: list[str | None],
) -> "pd.DataFrame":
    from geoposs.io.tables import read_table

    frame = read_table(path, encoding=encoding)
    dropped = {_match(name, frame) for name in drop or []}
    wanted = [*columns, *filter(None, keep)] if columns else frame.columns
    names = dict.fromkeys(_match(name, frame) for name in wanted)
    return frame[[name for name in names if name not in dropped]]


def _match(text: str, known: Iterable[Any], what: str = "column") -> Any:
    """Find the name or value that was typed, in any letter case if that leaves no doubt."""
    from geoposs.graphs.limits import not_found

    items = list(known)
    for form in (str, lambda item: str(item).strip().casefold()):
        found = [item for item in items if form(item) == form(text)]
        if len(found) == 1:
            return found[0]
    raise not_found(what, text, items)


def _edge(text: str, attributes: Iterable[Any]) -> list[Any]:
    if text.count(",") != 1:
        raise InputError(f"Write an edge as two columns and a comma, A,B; got {text!r}.")
    return [_match(name, attributes) for name in text.split(",")]


def _observation(text: str, network: "Network") -> tuple[Any, dict[Any, float] | None]:
    written, equals, listed = text.partition("=")
    if not equals:
        raise InputError(f"Write evidence as attribute=value; got {text!r}.")
    name = _match(written, network.attributes, "attribute")
    domain = network.domains[name]
    texts = set(map(str, domain))
    if listed == "?" and listed not in texts:
        return name, None
    grades = {}
    for part in [listed] if listed in texts else re.split("[,|]", listed.strip("{}")):
        graded = None if part in texts else re.fullmatch(r"(.*):(\d*\.?\d+)", part)
        value, degree = graded.groups() if graded else (part, "1")
        grades[_match(value, domain, f"value of {name!r}")] = float(degree)
    return name, grades


def _write_csv(frame: "pd.DataFrame", path: Path) -> None:
    def as_text(cell: Any) -> Any:
        """Keep a spreadsheet from running a cell as a formula; numbers stay numbers."""
        is_formula = isinstance(cell, str) and re.match(r"[=@].|[-+](?![\d.,]*$)", cell)
        return f"'{cell}" if is_formula else cell

    with replacing(path) as draft:
        frame.map(as_text).rename(columns=as_text).to_csv(draft, index=False)
