"""Graphical models for tables with imprecise or missing values, after Borgelt and Kruse."""

from typing import TYPE_CHECKING, Any

from geoposs.graphs.data.factor import Factor
from geoposs.graphs.data.table import ImpreciseTable
from geoposs.graphs.inference.network import Network
from geoposs.graphs.search.annealing import Annealing
from geoposs.graphs.search.exhaustive import Exhaustive
from geoposs.graphs.search.greedy import GreedyParents
from geoposs.graphs.search.independence import IndependenceTests
from geoposs.graphs.search.learning import evaluate, learn, rank_graphs
from geoposs.graphs.search.spanning_tree import SpanningTree

if TYPE_CHECKING:
    from geoposs.graphs.classifier.naive import NaivePossibilisticClassifier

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
        from geoposs.graphs.classifier.naive import NaivePossibilisticClassifier

        return NaivePossibilisticClassifier
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
