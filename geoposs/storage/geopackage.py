"""What a GeoPackage holds of a valuation, or of the paper's steps."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import geopandas as gpd
import pandas as pd

from geoposs.data_schemas.geopackage import SHAP
from geoposs.data_schemas.ranges import range_columns
from geoposs.data_schemas.sales import PLACED_SALES
from geoposs.data_schemas.streets import VALUED_STREETS
from geoposs.errors import GeopossError, InputError, warn
from geoposs.io.files import PathLike
from geoposs.sales import Reading
from geoposs.sales.addresses.locating import WAYS
from geoposs.sales.addresses.parts import PLACE_COLUMNS
from geoposs.sales.identifiers import unit_column
from geoposs.steps.model import Model
from geoposs.storage.arrays import with_arrays, without_arrays
from geoposs.storage.effects import described_effects, restored_effects
from geoposs.storage.fields import to_json
from geoposs.storage.gazetteer import described_gazetteer, restored_gazetteer
from geoposs.storage.market import described_market, restored_market
from geoposs.storage.model import load_model, model_from_json, model_to_json
from geoposs.storage.package import read_frame, read_record
from geoposs.storage.partition import described_partition, restored_partition
from geoposs.streets.layout import Layout
from geoposs.valuation.valuation import Valuation


@dataclass(frozen=True, repr=False, eq=False)
class Tables:
    """What `read_gpkg` returns for a file with no market. It answers no questions."""

    streets: gpd.GeoDataFrame
    sales: gpd.GeoDataFrame | None
    model: Model | None
    shap: pd.DataFrame | None
    summary: dict[str, Any]
    parameters: dict[str, Any]

    def __getattr__(self, name: str) -> Any:
        why = " A file with no market answers no questions." * hasattr(Valuation, name)
        raise AttributeError(f"These tables have no {name!r}.{why}")

    def __repr__(self) -> str:
        held = ", ".join(name for name, part in vars(self).items() if part is not None)
        return f"<Tables of {len(self.streets):,} segments, with no market: {held}>"


def read_gpkg(path: PathLike) -> Valuation | Tables:
    """Read what `to_gpkg` or ``geoposs run`` wrote to `path`. It answers as it did before.

    A file with no market opens as its tables: ``streets``, ``sales``, ``model``, ``shap``,
    ``summary`` and ``parameters``. Such files come from the paper's steps, from geoposs 0.1, and
    from ``to_gpkg(sales=False)``.

    >>> import geoposs
    >>> geoposs.simulate_town(size=200).streets.poss.to_gpkg("streets.gpkg")
    >>> geoposs.read_gpkg("streets.gpkg").model is None
    True
    """
    record = read_record(path)
    streets = read_frame(path, record, VALUED_STREETS)
    if streets is None:
        raise InputError(f"{path} has lost its layer 'streets'. Write it again.")
    tables = Tables(
        streets=streets,
        sales=read_frame(path, record, PLACED_SALES),
        model=_model_in(record, path, streets.get("held_out")),
        shap=read_frame(path, record, SHAP),
        summary=json.loads(record.get("summary", "{}")),
        parameters=json.loads(record.get("parameters", "{}")),
    )
    if "valuation" not in record:
        return tables
    try:
        stored = with_arrays(json.loads(record["valuation"]), record)
        market = restored_market(stored["market"])
        return Valuation(
            **vars(tables),
            home=stored["home"],
            date=stored["date"] and pd.Timestamp(stored["date"]),
            level=stored["level"],
            per_area=stored["per_area"],
            layout=Layout(streets, market.ground.crs),
            market=market,
            land_market=restored_market(stored["land"]) if stored.get("land") else None,
            effects=restored_effects(stored["effects"]),
            gazetteer=restored_gazetteer(stored.get("gazetteer", {})),
            reading=Reading.of(stored["reading"]),
            partitions={
                loss: restored_partition(each) for loss, each in stored["partitions"].items()
            },
        )
    except GeopossError:
        raise
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"The valuation in {path} is damaged. Value the streets again.") from error


def stored_model(path: Path) -> Model:
    """The model in a JSON file or in a GeoPackage."""
    if path.suffix.lower() != ".gpkg":
        return load_model(path)
    if (model := _model_in(read_record(path), path)) is None:
        raise InputError(f"{path} holds no model. Write it with to_gpkg(..., model=model).")
    return model


def _model_in(
    record: dict[str, Any], path: PathLike, held_out: pd.Series | None = None
) -> Model | None:
    if "model" not in record:
        return None
    attached = json.loads(record.get("parameters", "{}")).get("attach")
    return model_from_json(record["model"], f"The model in {path}", attached, held_out)


def record_of(held: Valuation | Tables, path: PathLike) -> dict[str, str | bytes]:
    """All that is stored beside the tables."""
    texts = {"summary": to_json(held.summary), "parameters": to_json(held.parameters)}
    arrays: dict[str, bytes] = {}
    if held.model is not None:
        try:
            texts["model"] = model_to_json(held.model)
        except GeopossError as error:
            warn(f"{path} is written without its model. {error}")
    if isinstance(held, Valuation):
        described = {
            "home": held.home,
            "date": held.date and f"{held.date:%Y-%m-%d}",
            "level": held.level,
            "per_area": held.per_area,
            "market": described_market(held.market),
            "land": held.land_market and described_market(held.land_market),
            "effects": described_effects(held.effects),
            "gazetteer": described_gazetteer(held.gazetteer),
            "reading": asdict(held.reading),
            "partitions": {
                loss: described_partition(each) for loss, each in held.partitions.items()
            },
        }
        texts["valuation"] = to_json(without_arrays(described, "valuation", arrays))
    return {**texts, **arrays}


def storable_sales(sales: gpd.GeoDataFrame, more: Sequence[str]) -> gpd.GeoDataFrame:
    """The columns that geoposs uses, the sale's id and `more`. Others may name or locate people."""
    if absent := [name for name in more if name not in sales]:
        raise InputError(f"The sales have no column {absent[0]!r} to store. Check its name.")
    wanted = [*more, *range_columns(["price", "area", *more]), sales.geometry.name]
    wanted.append(unit_column(sales))  # it tells a flat's own sales from those of its like
    # An address is kept only where it is the sale's place.
    is_worded = sales.get("placed_by", pd.Series("point", sales.index)).isin(WAYS[1:])
    has_point = sales.geometry.notna() & ~is_worded
    if not has_point.all():
        places = [name for name in PLACE_COLUMNS if name in sales and name not in wanted]
        sales = sales.assign(**{name: sales[name].mask(has_point.to_numpy()) for name in places})
        wanted += places
    return sales[[name for name in sales if PLACED_SALES.column(name) or name in wanted]]
