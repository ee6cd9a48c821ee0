"""The ``poss`` accessor. Each method is a plain function whose first argument is the streets."""

import importlib
from types import MethodType
from typing import Any

import pandas as pd


class _Method:
    """A function as a method, with its own signature and docstring, imported on first use."""

    def __init__(self, module: str) -> None:
        self._module = f"geoposs.{module}"

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, accessor: "PossAccessor | None", owner: type) -> Any:
        function = getattr(importlib.import_module(self._module), self._name)
        return function if accessor is None else MethodType(function, accessor._streets)


@pd.api.extensions.register_dataframe_accessor("poss")
class PossAccessor:
    """Street values: ``segments``, ``measure``, ``attach``, ``fit``, ``predict``, and so on."""

    def __init__(self, streets: pd.DataFrame) -> None:
        if getattr(streets, "active_geometry_name", None) is None:
            raise AttributeError("The poss accessor needs a GeoDataFrame of streets.")
        self._streets = streets

    segments = _Method("streets")
    measure = _Method("metrics")
    attach = _Method("streets")
    fit = _Method("pipeline.fitting")
    predict = _Method("pipeline.predicting")
    in_money = _Method("streets")
    explain = _Method("pipeline.predicting")
    moran = _Method("streets")
    clusters = _Method("streets")
    study = _Method("pipeline.study")
    dependencies = _Method("pipeline.dependencies")
    to_gpkg = _Method("pipeline.storage")
    to_report = _Method("pipeline.storage")
    explore = _Method("pipeline.figures")
    plot_value = _Method("pipeline.figures")
    plot_uncertainty = _Method("pipeline.figures")
    plot_distribution = _Method("pipeline.figures")
    plot_predicted = _Method("pipeline.figures")
    plot_moran = _Method("pipeline.figures")
    plot_clusters = _Method("pipeline.figures")
    plot_shap_summary = _Method("pipeline.figures")
    plot_shap_dependence = _Method("pipeline.figures")
    plot_shap_map = _Method("pipeline.figures")
