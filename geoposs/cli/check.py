"""`geoposs check`: what a sales file holds, in seconds, before a long run."""

import json
import warnings
from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated

import typer

from geoposs.cli.input_options import MapOptions, SalesOptions
from geoposs.cli.options import Json, grouped, names_in
from geoposs.errors import GeopossWarning, InputError
from geoposs.io.files import check_distinct, check_writable


@grouped
def check(
    sold: SalesOptions,
    layers: MapOptions,
    files: Annotated[
        list[str] | None, typer.Argument(help="The sales files.", show_default=False)
    ] = None,
    trait: Annotated[
        list[str] | None,
        typer.Option(
            "--traits",
            "--trait",
            help="Also check these, as a run would: rooms,built or auto.",
            metavar="COLUMNS",
        ),
    ] = None,
    set_aside: Annotated[
        Path | None, typer.Option(help="Write the rows that are set aside to this CSV file.")
    ] = None,
    unmatched: Annotated[
        Path | None, typer.Option(help="Write the street names not on the map to this CSV file.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Show how a sales file is read, and which rows are set aside and why."""
    from geoposs.cli.inputs import files_named
    from geoposs.cli.placing import map_of, placing_lines
    from geoposs.io.tables import write_csv
    from geoposs.sales import Reading, prepare
    from geoposs.sales.account import (
        column_lines,
        none_usable,
        reading_lines,
        set_aside_lines,
        set_aside_rows,
        tally,
    )
    from geoposs.sales.matching import unmatched_names
    from geoposs.sales.placing import placed_counts
    from geoposs.sales.reading import read_files

    sold = replace(sold, sales=[*(files or []), *(sold.sales or [])])
    if not sold.sales:
        raise InputError("No sales were given. Name their file, as in: geoposs check sales.csv")
    check_distinct(files_named(sold, layers), [set_aside, unmatched])
    has_map = layers.streets or layers.osm
    if (unmatched or files_named(layers)) and not has_map:
        raise InputError("Sales are placed on streets. Give --streets or --osm too.")
    for path in filter(None, (set_aside, unmatched)):
        check_writable(path)
    options = asdict(sold)
    sales, batches = read_files(options.pop("sales"), Reading(), keep_tables=True, **options)
    read = sales.attrs["read"]
    streets = map_of(layers, sales) if has_map and len(sales) else None
    with warnings.catch_warnings(action="ignore", category=GeopossWarning):
        prepared = prepare(
            sales, streets, traits=names_in(",".join(trait or ())), needs_point=False
        )
    findings = prepared.findings
    valuing = tally(prepared.status.counts())
    valuing["used"] = int(prepared.status.used.sum())
    valuing["columns"] = findings.columns
    valuing["notes"] = [note for note in findings.notes if note not in read["notes"]]
    valuing["refusals"] = [*read["refusals"], *prepared.refusals, *findings.objections]
    names = unmatched_names(prepared.placed) if streets else None
    if unmatched and names is not None:
        write_csv(names, unmatched)
    if set_aside:
        write_csv(set_aside_rows(batches, prepared.status), set_aside)

    lines = reading_lines(read)
    if len(sales):
        low, middle, high = (
            f"{price:,.10g}" for price in sales["price"].quantile([0, 0.5, 1]).round(2)
        )
        lines.append(("Prices", f"From {low} to {high}, with a median of {middle}"))
    if "dwelling_type" in sales and len(sales):
        kinds = sales["dwelling_type"].value_counts()
        listed = [f"{kind} ({count:,})" for kind, count in kinds.head(8).items()]
        lines.append(("Types", ", ".join(listed) + (", ..." if len(kinds) > 8 else "")))
    if names is not None:
        read = read | {"placed_by": placed_counts(prepared.sales)}
        lines += placing_lines(read["placed_by"], names)
    elif read["without_point"]:
        lines.append(("Placed", "Add --streets to see how many of their names are on the map"))
    if trait:
        valuing["traits"] = [*findings.traits, *findings.assessments, *findings.place_traits]
        lines.append(("Traits", ", ".join(valuing["traits"]) or "None"))
    lines += set_aside_lines("Not valued", valuing)
    lines += column_lines(findings.columns)
    lines += [("Note", note) for note in valuing["notes"]]
    lines += [("Refused", refusal) for refusal in valuing["refusals"]]
    if read["screens"]:
        screen = next(iter(read["screens"].values()))
        lines.append(("Screens", f"To turn one off, give its name, as in --keep {screen}"))
    lines += [("Written", str(path)) for path in (set_aside, unmatched) if path]
    text = "\n".join(f"{heading:<16}{sentence}" for heading, sentence in lines)
    typer.echo(json.dumps(read | {"valuing": valuing}, indent=2) if as_json else text)
    if sales.empty:
        raise InputError(none_usable(read))
    if valuing["refusals"]:
        raise InputError("These sales cannot be valued as they are. The reason is given above.")
