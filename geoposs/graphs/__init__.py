"""Graphical models for tables with imprecise or missing values, after Borgelt and Kruse."""

from typing import TYPE_CHECKING, Any

from geoposs.graphs.annealing import Annealing
from geoposs.graphs.exhaustive import Exhaustive
from geoposs.graphs.factor import Factor
from geoposs.graphs.greedy import GreedyParents
from geoposs.graphs.independence import IndependenceTests
from geoposs.graphs.learning import evaluate, learn, rank_graphs
from geoposs.graphs.network import Network
from geoposs.graphs.spanning_tree import SpanningTree
from geoposs.graphs.table import ImpreciseTable

if TYPE_CHECKING:
    from geoposs.graphs.classifier import NaivePossibilisticClassifier

__all__ = [
    "Annealing",
    "Exhaustive",
    "Factor",
    "GreedyParents",
    "ImpreciseTable",
    "IndependenceTests",
    "NaivePossibilisticClassifier",
    "Network",
    "SpanningTree",
    "evaluate",
    "learn",
    "rank_graphs",
]


def __getattr__(name: str) -> Any:
    # Only the classifier needs scikit-learn, which is slow to import.
    if name == "NaivePossibilisticClassifier":
        from geoposs.graphs.classifier import NaivePossibilisticClassifier

        return NaivePossibilisticClassifier
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
