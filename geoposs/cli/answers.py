"""Opening a stored valuation for a question, and showing or writing the answer."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import geopandas as gpd
import pandas as pd
import pyogrio
import typer

from geoposs.errors import OutputError
from geoposs.io.files import PathLike, check_distinct, check_writable, replacing
from geoposs.io.layers import read_layer
from geoposs.io.tables import write_csv
from geoposs.streets.frontage import name_column, street_names
from geoposs.valuation.front_door import read_gpkg
from geoposs.valuation.valuation import Valuation

if TYPE_CHECKING:
    from geoposs.cli.questions import Answering

_TABLES = (".csv", ".gpkg", ".geojson", ".parquet")
_ROWS_SHOWN = 60


def opened(
    stored: Path, inputs: Sequence[PathLike | None], tables: Sequence[Path | None]
) -> Valuation:
    """Read the valuation, once it is clear that the answers can be written without harm."""
    check_distinct([stored, *inputs], tables)
    for path in filter(None, tables):
        check_writable(path)
        if path.suffix.lower() not in _TABLES:
            raise OutputError(f"Cannot write {path}: a table's name ends in {', '.join(_TABLES)}.")
        if (
            path.suffix.lower() == ".gpkg"
            and path.exists()
            and set(gpd.list_layers(path)["name"]) - {path.stem}
        ):
            raise OutputError(
                f"Cannot write {path}: its other layers would be lost. Choose another name."
            )
    return read_gpkg(stored)


def grouping(by: str | None, valuation: Valuation) -> str | gpd.GeoDataFrame | None:
    """A column's name, or a file's polygons, labelled by the first text that tells them apart."""
    if by is None or by == "name" or by in valuation.streets or not Path(by).suffix:
        return by
    areas = read_layer(by, name="areas")
    columns = [name_column(areas), *areas.select_dtypes(exclude=["number", "geometry"])]
    label = next((name for name in columns if name is not None and areas[name].is_unique), None)
    return areas.rename_axis("area") if label is None else areas.set_index(label)


def named(answer: pd.DataFrame, valuation: Valuation) -> pd.DataFrame:
    """An answer for each segment gains the street's name, and whether homes front it."""
    streets = valuation.streets
    if answer.index is not streets.index and not answer.index.identical(streets.index):
        return answer
    answer = answer.assign(fronted=streets["fronted"])
    answer.insert(0, "name", street_names(streets))
    return answer.rename_axis([name or "segment" for name in answer.index.names])


def show(
    answer: pd.DataFrame,
    out: "Answering",
    *,
    index: bool = True,
    instead: pd.DataFrame | None = None,
) -> None:
    """Print the answer, or a digest `instead`, and write it if asked to."""
    shown = pd.DataFrame(answer if instead is None else instead).select_dtypes(exclude="geometry")
    figures = {
        "float_format": lambda x: f"{x:,.0f}" if abs(x) >= 1000 else f"{x:.4g}",
        "na_rep": "",
    }
    typer.echo(shown.to_string(max_rows=_ROWS_SHOWN, index=index, **figures))
    if out.output:
        write(answer.reset_index(drop=not index), out.output)


def write(table: pd.DataFrame, path: Path) -> None:
    periods = [name for name, kind in table.dtypes.items() if isinstance(kind, pd.PeriodDtype)]
    table = table.astype(dict.fromkeys(periods, str))
    if path.suffix.lower() == ".csv":
        write_csv(pd.DataFrame(table).select_dtypes(exclude="geometry"), path)
    else:
        with replacing(path) as draft:
            if path.suffix.lower() == ".parquet":
                table.to_parquet(draft)
            else:
                pyogrio.write_dataframe(table, draft)
    typer.echo(f"Written: {path}")
