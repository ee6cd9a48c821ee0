"""Street values from sparse sales. Importing geoposs gives GeoDataFrames a ``poss`` accessor."""

import importlib
from typing import TYPE_CHECKING, Any

from geoposs.accessor import PossAccessor
from geoposs.errors import GeopossError, GeopossWarning, InputError, LimitError, OutputError

if TYPE_CHECKING:
    from geoposs.audit.study import ratio_study, sale_ratios
    from geoposs.datasets.town import simulate_town
    from geoposs.display.answers.audit import plot_ratio_study
    from geoposs.display.workbook import write_excel
    from geoposs.io.layers import read_layer
    from geoposs.io.osm import read_osm
    from geoposs.learning.regressor import PossibilisticRegressor
    from geoposs.sales import check_sales, read_sales
    from geoposs.steps.model import Model
    from geoposs.storage.geopackage import read_gpkg
    from geoposs.storage.model import load_model
    from geoposs.streets.layout import Layout
    from geoposs.valuation.regressor import MarketRegressor
    from geoposs.valuation.valuation import Valuation

__version__ = "0.4.0"
__all__ = [
    "GeopossError",
    "GeopossWarning",
    "InputError",
    "Layout",
    "LimitError",
    "MarketRegressor",
    "Model",
    "OutputError",
    "PossAccessor",
    "PossibilisticRegressor",
    "Valuation",
    "check_sales",
    "load_model",
    "plot_ratio_study",
    "ratio_study",
    "read_gpkg",
    "read_layer",
    "read_osm",
    "read_sales",
    "sale_ratios",
    "simulate_town",
    "write_excel",
]

# Loaded on first use: together they take seconds to import.
_HOMES = {
    "Layout": "streets.layout",
    "MarketRegressor": "valuation.regressor",
    "Model": "steps.model",
    "PossibilisticRegressor": "learning.regressor",
    "Valuation": "valuation.valuation",
    "check_sales": "sales",
    "load_model": "storage.model",
    "plot_ratio_study": "display.answers.audit",
    "ratio_study": "audit.study",
    "read_gpkg": "storage.geopackage",
    "read_layer": "io.layers",
    "read_osm": "io.osm",
    "read_sales": "sales",
    "sale_ratios": "audit.study",
    "simulate_town": "datasets.town",
    "write_excel": "display.workbook",
}


def __getattr__(name: str) -> Any:
    if name in ("graphs", "metrics", "possibility"):
        return importlib.import_module(f"geoposs.{name}")
    if name in _HOMES:
        return getattr(importlib.import_module(f"geoposs.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'geoposs' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "graphs", "metrics", "possibility"]
