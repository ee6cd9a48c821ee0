"""Opening a stored valuation for a question, and delivering the answer."""

import warnings
from collections.abc import Callable, Container, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import geopandas as gpd
import numpy as np
import pandas as pd
import pyogrio
import typer
from pyogrio.errors import DataLayerError, DataSourceError

from geoposs.display.answers.homes import beside_homes
from geoposs.display.answers.printing import printed
from geoposs.display.wording import caption_of
from geoposs.errors import InputError, OutputError
from geoposs.io.files import PathLike, check_distinct, check_writable, replacing
from geoposs.io.layers import read_layer
from geoposs.io.tables import write_csv
from geoposs.language import say
from geoposs.lazy import Unloaded
from geoposs.sales import read_homes
from geoposs.storage.fields import flattened
from geoposs.storage.geopackage import read_gpkg
from geoposs.storage.package import check_layer_target
from geoposs.streets.frontage import is_fronted, name_column, street_names
from geoposs.valuation.questions.groups import labelled
from geoposs.valuation.questions.homes import identifiers
from geoposs.valuation.units import with_own_areas
from geoposs.valuation.valuation import Valuation

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from geoposs.cli.questions import Answering, Defence
    from geoposs.display import geopackage, workbook
else:
    geopackage, workbook = map(Unloaded, ["display.geopackage", "display.workbook"])

_TABLES, _PICTURES = (".csv", ".xlsx", ".gpkg", ".parquet"), (".png", ".svg", ".pdf")
_DIGITS, _DOTS_PER_INCH = 6, 200


def opened(
    stored: Path,
    out: "Answering",
    inputs: Sequence[PathLike | None] = (),
    *,
    other_tables: Sequence[Path | None] = (),
    has_shapes: bool = True,
) -> Valuation:
    """Read the valuation, once it is clear that the answers can be written without harm."""
    check_outputs(out, [stored, *inputs], other_tables=other_tables, has_shapes=has_shapes)
    return valuation_in(stored)


def check_outputs(
    out: "Answering",
    inputs: Sequence[PathLike | None],
    *,
    other_tables: Sequence[Path | None],
    has_shapes: bool,
) -> None:
    check_distinct(inputs, [out.output, *other_tables, out.plot])
    for path in filter(None, [out.output, *other_tables]):
        _check_name(path, "this table", _TABLES + (".geojson",) * has_shapes)
        if path.suffix.lower() == ".gpkg":
            check_layer_target(path)
    if out.plot:
        _check_name(out.plot, "a picture", _PICTURES)


def valuation_in(stored: Path) -> Valuation:
    if not isinstance(valuation := read_gpkg(stored), Valuation):
        raise InputError(
            f"{stored} holds no market, so it answers no questions. It was written to hand over, "
            "by the paper's steps or by geoposs 0.1. Make a valuation with `geoposs run`."
        )
    return valuation


def _check_name(path: Path, what: str, endings: Sequence[str]) -> None:
    check_writable(path)
    if path.suffix.lower() not in endings:
        raise OutputError(
            f"Cannot write {path}: the name of {what} ends in "
            f"{', '.join(endings[:-1])} or {endings[-1]}."
        )


def grouping(by: str | None, columns: Container[str]) -> str | gpd.GeoDataFrame | None:
    """A column's name, or a file's polygons under their names."""
    if by is None or by in columns or not Path(by).suffix:
        return by
    areas = read_layer(by, name="areas")
    if not areas.geom_type.isin(["Polygon", "MultiPolygon"]).any():
        raise InputError(f"{by} holds no polygons. Give --by the outlines of the districts.")
    return labelled(areas)


def homes_in(file: str, valuation: Valuation, options: dict[str, Any]) -> gpd.GeoDataFrame:
    wanted = [*valuation.market.dwellings.names, *valuation.reading.stored_columns]
    return read_homes(file, traits=wanted, like=valuation.reading, **options)


def valued(
    homes: gpd.GeoDataFrame,
    valuation: Valuation,
    level: float | None,
    date: str | None,
    own_sales: bool,
) -> gpd.GeoDataFrame:
    """A file's own dates are mostly those of old sales, so only --at sets the day."""
    answer = valuation.homes(homes, level=level, date=date or valuation.date, own_sales=own_sales)
    return beside(homes, answer, valuation.area_unit)


def beside(homes: gpd.GeoDataFrame, answer: gpd.GeoDataFrame, unit: str) -> gpd.GeoDataFrame:
    """The homes' own columns and their values, unless none has a value."""
    if answer.iloc[:, 0].isna().all():
        raise InputError(
            f"No home can be valued. The commonest flag is: {answer['flag'].mode()[0]}. Check that "
            "the homes are in this town, that --x, --y and --crs describe their coordinates, and "
            "that --area and --area-unit describe their size."
        )
    return beside_homes(with_own_areas(homes, unit), rounded(answer)).rename_axis("home")


def defend(
    homes: gpd.GeoDataFrame,
    valuation: Valuation,
    files: "Defence",
    level: float | None,
    date: Any,
    own_sales: bool,
) -> None:
    """Write what stands behind the homes' values."""
    homes, unit, date = homes.rename_axis("home"), valuation.area_unit, date or valuation.date
    limits = {name: getattr(files, name) for name in ("since", "until", "within", "same_type")}
    limits["sales"] = files.chosen and [name.strip() for name in files.chosen.split(",")]
    how = {"date": date, "own_sales": own_sales}
    with warnings.catch_warnings():
        given_before = ".*homes (are flagged|have no unit|have no sale at)|The homes have no"
        warnings.filterwarnings("ignore", given_before)
        if files.reasons:
            reasons = rounded(valuation.reasons(homes=homes, **how))
            write(
                reasons.assign(**identifiers(valuation, homes, reasons)), valuation, files.reasons
            )
        if files.comparables:
            grid = with_own_areas(valuation.comparables(homes, date=date, **limits), unit)
            write(rounded(grid), valuation, files.comparables)
        if files.sheet:
            valuation.to_sheet(
                files.sheet, homes, level=level, prepared_by=files.prepared_by, **how, **limits
            )
            typer.echo(say("Written: {file}", file=str(files.sheet)))


def named(answer: pd.DataFrame, valuation: Valuation) -> pd.DataFrame:
    """An answer for each segment gains the street's name, and whether homes front it."""
    streets = valuation.streets
    if not answer.index.is_(streets.index):
        return answer
    answer = answer.assign(fronted=is_fronted(streets))
    if name_column(streets) is not None:
        answer.insert(0, "name", street_names(streets).array)
    return answer.rename_axis([name or "segment" for name in answer.index.names])


def rounded(answer: pd.DataFrame) -> pd.DataFrame:
    """Without the decimals that nobody would want in a spreadsheet."""

    def shorter(values: pd.Series) -> pd.Series:
        size = np.floor(np.log10(values.abs().clip(lower=1e-300)))
        scale = 10 ** (_DIGITS - 1 - size).clip(0, 22)
        return (values * scale).round() / scale

    floats = answer.select_dtypes(float)
    return answer.assign(**{name: shorter(values) for name, values in floats.items()})


def deliver(answer: pd.DataFrame, valuation: Valuation, out: "Answering") -> None:
    level = {} if out.level is None else {"level": out.level}
    typer.echo(printed(answer, caption_of(valuation.summary | level, valuation.parameters)))
    if out.output:
        write(answer, valuation, out.output)
    if out.plot:
        draw(lambda: valuation.plot(answer), out.plot)


def write(answer: pd.DataFrame, valuation: Valuation | None, path: Path) -> None:
    suffix = path.suffix.lower()
    if suffix == ".gpkg":
        geopackage.write_answer(answer, valuation, path)
    elif suffix == ".xlsx" and valuation is not None:
        valuation.to_excel(path, answer)
    elif suffix == ".xlsx":
        workbook.write_excel(answer, path)
    elif suffix == ".csv":
        write_csv(pd.DataFrame(flattened(answer)).select_dtypes(exclude="geometry"), path)
    else:
        with replacing(path) as draft:
            _write_other(flattened(answer), draft)
    typer.echo(say("Written: {file}", file=str(path)))


def _write_other(table: pd.DataFrame, path: Path) -> None:
    if path.suffix.lower() == ".parquet":
        table.to_parquet(path)
        return
    try:  # GeoJSON is in longitude and latitude, whatever a file may declare
        pyogrio.write_dataframe(table.to_crs(4326), path, driver="GeoJSON")
    except (DataLayerError, DataSourceError) as error:
        raise OSError(str(error)) from error


def draw(figure_of: Callable[[], "Axes"], path: Path) -> None:
    import matplotlib as mpl
    import matplotlib.pyplot as plt

    mpl.use("agg")  # no window, and no need of a screen
    figure = figure_of().get_figure(root=True)
    assert figure is not None
    with replacing(path) as draft:
        figure.savefig(draft, dpi=_DOTS_PER_INCH)
    plt.close(figure)
    typer.echo(say("Written: {file}", file=str(path)))
