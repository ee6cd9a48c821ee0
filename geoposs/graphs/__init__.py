"""Graphical models for tables with imprecise or missing values, after Borgelt and Kruse."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from geoposs.graphs.data.factor import Factor
from geoposs.graphs.data.table import ImpreciseTable
from geoposs.graphs.inference.network import Network
from geoposs.graphs.search.annealing import Annealing
from geoposs.graphs.search.comparison import compare_searches
from geoposs.graphs.search.exhaustive import Exhaustive
from geoposs.graphs.search.genetic import Genetic
from geoposs.graphs.search.greedy import GreedyParents
from geoposs.graphs.search.independence import IndependenceTests
from geoposs.graphs.search.learning import evaluate, learn, rank_graphs
from geoposs.graphs.search.spanning_tree import SpanningTree

if TYPE_CHECKING:
    from geoposs.graphs.classifier.comparison import compare_classifiers
    from geoposs.graphs.classifier.naive import NaivePossibilisticClassifier

__all__ = [
    "Annealing",
    "Exhaustive",
    "Factor",
    "Genetic",
    "GreedyParents",
    "ImpreciseTable",
    "IndependenceTests",
    "NaivePossibilisticClassifier",
    "Network",
    "SpanningTree",
    "compare_classifiers",
    "compare_searches",
    "evaluate",
    "learn",
    "rank_graphs",
]
# Only these need scikit-learn, which is slow to import.
_CLASSIFIERS = {"NaivePossibilisticClassifier": "naive", "compare_classifiers": "comparison"}


def __getattr__(name: str) -> Any:
    if name in _CLASSIFIERS:
        return getattr(import_module(f"{__name__}.classifier.{_CLASSIFIERS[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
