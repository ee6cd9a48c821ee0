"""Street values from sparse sales. Importing geoposs gives GeoDataFrames a ``poss`` accessor."""

import importlib
from typing import TYPE_CHECKING, Any

from geoposs.accessor import PossAccessor
from geoposs.errors import GeopossError, GeopossWarning, InputError, LimitError, OutputError

if TYPE_CHECKING:
    from geoposs.datasets.town import simulate_town
    from geoposs.io.layers import read_layer
    from geoposs.io.osm import read_osm
    from geoposs.io.sales import check_sales, read_sales
    from geoposs.learning.regressor import PossibilisticRegressor
    from geoposs.steps.model import Model, load_model
    from geoposs.valuation.front_door import read_gpkg
    from geoposs.valuation.result import Result
    from geoposs.valuation.valuation import Valuation

__version__ = "0.2.0"
__all__ = [
    "GeopossError",
    "GeopossWarning",
    "InputError",
    "LimitError",
    "Model",
    "OutputError",
    "PossAccessor",
    "PossibilisticRegressor",
    "Result",
    "Valuation",
    "check_sales",
    "load_model",
    "read_gpkg",
    "read_layer",
    "read_osm",
    "read_sales",
    "simulate_town",
]

# Loaded on first use: together they take seconds to import.
_HOMES = {
    "Model": "steps.model",
    "PossibilisticRegressor": "learning.regressor",
    "Result": "valuation.result",
    "Valuation": "valuation.valuation",
    "check_sales": "io.sales",
    "load_model": "steps.model",
    "read_gpkg": "valuation.front_door",
    "read_layer": "io.layers",
    "read_osm": "io.osm",
    "read_sales": "io.sales",
    "simulate_town": "datasets.town",
}


def __getattr__(name: str) -> Any:
    if name in ("graphs", "metrics", "possibility"):
        return importlib.import_module(f"geoposs.{name}")
    if name in _HOMES:
        return getattr(importlib.import_module(f"geoposs.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'geoposs' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "graphs", "metrics", "possibility"]
