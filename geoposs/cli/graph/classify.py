"""`geoposs graph classify`."""

import json
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from geoposs.cli.graph.tables import AsJson, Reading, Table, check_outputs, match
from geoposs.cli.options import grouped
from geoposs.errors import InputError, warn

if TYPE_CHECKING:
    import pandas as pd

    from geoposs.graphs import NaivePossibilisticClassifier

FOLDS = 5


@grouped
def classify(
    table: Table,
    target: Annotated[str, typer.Option("--target", "-t", help="The column with the class.")],
    reading: Reading,
    predict: Annotated[Path | None, typer.Option(help="A table of new rows to classify.")] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="A CSV of the rows and their classes.")
    ] = None,
    selection: Annotated[str, typer.Option(help="Of attributes: add, remove or all.")] = "add",
    projection: Annotated[str, typer.Option(help="How tables are filled: pair or max.")] = "pair",
    compare: Annotated[
        bool, typer.Option("--compare", help="Also try naive Bayes and decision trees.")
    ] = False,
    seed: Annotated[int, typer.Option(min=0, help="Of the cross-validation's folds.")] = 0,
    as_json: AsJson = False,
) -> None:
    """Train the naive possibilistic classifier, cross-validate it, and classify rows."""
    if predict and not output:
        raise InputError("--predict needs a place for its results. Add --output classes.csv.")
    check_outputs([output], inputs=[table, predict])
    from geoposs.graphs import NaivePossibilisticClassifier
    from geoposs.graphs.classifier import comparison, rivals
    from geoposs.graphs.data.table import read_weights
    from geoposs.io.tables import read_table, write_csv

    unknown, weights = reading.unknown, reading.weights
    frame = reading.rows(table)
    X = reading.chosen(frame, target)
    y = X.pop(match(target, X))
    row_weights = read_weights(X.index, X.pop(match(weights, X)) if weights else None)
    options: dict[str, Any] = {"selection": selection, "projection": projection}
    model = NaivePossibilisticClassifier(unknown=unknown, **options).fit(X, y, row_weights)
    if output:
        new = reading.rows(predict) if predict else frame
        rows = read_table(predict or table, encoding=reading.encoding)
        write_csv(_with_classes(rows, new, model, y.name), output)

    facts: dict[str, Any] = {"selected": model.selected_, "error": None, "majority_error": None}
    lines = [f"Attributes used: {', '.join(model.selected_) or 'none'}"]
    cases = rivals.Cases(X, y, row_weights, unknown)
    if (cases.truth >= 0).sum() < FOLDS:
        lines += [f"Fewer than {FOLDS} rows have a known class, so the error was not measured."]
    else:
        folds = comparison.folds(cases, FOLDS, seed)
        pair: dict[str, Any] = {
            "ours": partial(comparison.possibilistic, **options),
            "plain": rivals.most_frequent,
        }
        error, baseline = comparison.errors(pair, cases, folds)["test"]
        facts |= {"error": error, "majority_error": baseline}
        lines += [f"Error over {FOLDS} folds: {error:.1%} (most frequent class: {baseline:.1%})"]
        if compare:
            found = comparison.errors(comparison.classifiers(projection, seed), cases, folds)
            facts["comparison"] = found.to_dict("index")
            formats = dict.fromkeys(found, "{:.1%}".format) | {"attributes": "{:.1f}".format}
            lines += ["", found.rename_axis(None).to_string(formatters=formats)]
    typer.echo(json.dumps(facts, ensure_ascii=False) if as_json else "\n".join(lines))


def _with_classes(
    rows: "pd.DataFrame", cases: "pd.DataFrame", model: "NaivePossibilisticClassifier", target: Any
) -> "pd.DataFrame":
    """Keep all of a file's `rows` as they are, and give a class to those that are `cases`."""
    # Only the selected attributes need be there; the others count as unknown.
    used = cases[[match(name, cases) for name in model.selected_]]
    X = used.set_axis(model.selected_, axis=1).reindex(columns=model.feature_names_in_)
    best = model.predict_possibility(X).max(axis=1)
    added = X[[]].assign(**{f"predicted_{target}": model.predict(X), f"possibility_{target}": best})
    if replaced := [name for name in added if name in rows]:
        warn(f"In the output, new results take the place of the table's {' and '.join(replaced)}.")
    return rows.assign(**added)
