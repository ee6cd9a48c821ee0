"""Street values from sparse sales. Importing geoposs gives GeoDataFrames a ``poss`` accessor."""

import importlib
from typing import TYPE_CHECKING, Any

from geoposs import accessor as _accessor  # noqa: F401
from geoposs.errors import GeopossError, GeopossWarning, InputError, LimitError, OutputError

if TYPE_CHECKING:
    from geoposs.io.layers import read_layer
    from geoposs.io.osm import read_osm
    from geoposs.io.sales import read_sales
    from geoposs.learning.model import Model, load_model
    from geoposs.learning.regressor import PossibilisticRegressor
    from geoposs.pipeline.result import Result
    from geoposs.pipeline.storage import read_gpkg
    from geoposs.pipeline.town import simulate_town

__version__ = "0.1.0"
__all__ = [
    "GeopossError",
    "GeopossWarning",
    "InputError",
    "LimitError",
    "Model",
    "OutputError",
    "PossibilisticRegressor",
    "Result",
    "load_model",
    "read_gpkg",
    "read_layer",
    "read_osm",
    "read_sales",
    "simulate_town",
]

# Loaded on first use: together they take seconds to import.
_HOMES = {
    "Model": "learning.model",
    "PossibilisticRegressor": "learning.regressor",
    "Result": "pipeline.result",
    "load_model": "learning.model",
    "read_gpkg": "pipeline.storage",
    "read_layer": "io.layers",
    "read_osm": "io.osm",
    "read_sales": "io.sales",
    "simulate_town": "pipeline.town",
}


def __getattr__(name: str) -> Any:
    if name in ("graphs", "metrics", "possibility"):
        return importlib.import_module(f"geoposs.{name}")
    if name in _HOMES:
        return getattr(importlib.import_module(f"geoposs.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'geoposs' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "graphs", "metrics", "possibility"]
