"""The ``poss`` accessor. Each method is a plain function whose first argument is the streets."""

import importlib
from collections.abc import Callable
from types import MethodType
from typing import TYPE_CHECKING, Any, Concatenate, Generic, ParamSpec, TypeVar

import pandas as pd

Options = ParamSpec("Options")
Returned = TypeVar("Returned")


class _Unloaded:
    """Stands in for a module until it is used, since the modules take seconds to import."""

    def __init__(self, name: str) -> None:
        self._name = f"geoposs.{name}"

    def __getattr__(self, name: str) -> Any:
        return getattr(importlib.import_module(self._name), name)


if TYPE_CHECKING:
    from geoposs import metrics, steps, streets, study
    from geoposs.valuation import dependencies, front_door
    from geoposs.valuation.outputs import figures, geopackage, page
else:
    metrics, steps, streets, study = map(_Unloaded, ["metrics", "steps", "streets", "study"])
    dependencies, front_door = map(_Unloaded, ["valuation.dependencies", "valuation.front_door"])
    figures, geopackage, page = (
        _Unloaded(f"valuation.outputs.{name}") for name in ["figures", "geopackage", "page"]
    )


class _Method(Generic[Options, Returned]):
    """A function as a method. Help, editors and type checkers all see the function's signature."""

    def __init__(self, find: Callable[[], Callable[Concatenate[Any, Options], Returned]]) -> None:
        self._find: Callable[[], Any] = find

    def __get__(self, accessor: "PossAccessor | None", owner: type) -> Callable[Options, Returned]:
        function = self._find()
        return function if accessor is None else MethodType(function, accessor._streets)


@pd.api.extensions.register_dataframe_accessor("poss")
class PossAccessor:
    """Street values. Start with ``segments``, ``measure`` and ``value``."""

    def __init__(self, streets: pd.DataFrame) -> None:
        if getattr(streets, "active_geometry_name", None) is None:
            raise AttributeError("The poss accessor needs a GeoDataFrame of streets.")
        self._streets = streets

    value = _Method(lambda: front_door.value)
    segments = _Method(lambda: streets.segments)
    measure = _Method(lambda: metrics.measure)
    attach = _Method(lambda: steps.attach)
    deciles = _Method(lambda: steps.deciles)
    fit = _Method(lambda: steps.fit)
    predict = _Method(lambda: steps.predict)
    in_money = _Method(lambda: steps.in_money)
    explain = _Method(lambda: steps.explain)
    moran = _Method(lambda: streets.moran)
    clusters = _Method(lambda: streets.clusters)
    study = _Method(lambda: study.study)
    dependencies = _Method(lambda: dependencies.dependencies)
    to_gpkg = _Method(lambda: geopackage.to_gpkg)
    to_report = _Method(lambda: page.to_report)
    explore = _Method(lambda: page.explore)
    plot_value = _Method(lambda: figures.plot_value)
    plot_uncertainty = _Method(lambda: figures.plot_uncertainty)
    plot_distribution = _Method(lambda: figures.plot_distribution)
    plot_predicted = _Method(lambda: figures.plot_predicted)
    plot_moran = _Method(lambda: figures.plot_moran)
    plot_clusters = _Method(lambda: figures.plot_clusters)
    plot_shap_summary = _Method(lambda: figures.plot_shap_summary)
    plot_shap_dependence = _Method(lambda: figures.plot_shap_dependence)
    plot_shap_map = _Method(lambda: figures.plot_shap_map)
