"""Removing the edges that conditional independence makes needless."""

import math
from dataclasses import dataclass
from itertools import combinations

import networkx as nx
import numpy as np

from geoposs.errors import LimitError, warn
from geoposs.graphs.inference import quality
from geoposs.graphs.inference.fitting import fit
from geoposs.graphs.inference.structure import Structure
from geoposs.graphs.limits import MAX_CELLS, check_at_least
from geoposs.graphs.search.problem import DECIMALS, Problem, Search

MAX_TESTS = 1_000_000  # for one size of the conditioning set


@dataclass(frozen=True, kw_only=True)
class IndependenceTests(Search):
    """Start complete, and unlink two attributes if some of their neighbours make them independent.

    Such tests do not guarantee a decomposition, so the result of exact tests is checked, and a
    warning tells if it falls short.

    Parameters
    ----------
    threshold
        Two attributes count as independent if the measure, averaged over the values of the
        conditioning set, is no better than this. By default independence must be exact, which
        suits a known distribution but rarely holds in a sample.
    max_given
        The size of the largest conditioning set.

    Examples
    --------
    >>> import pandas as pd
    >>> from geoposs import graphs
    >>> flats = pd.DataFrame({"era": list("oonn"), "lift": list("nnyy"), "view": list("abab")})
    >>> graphs.learn(flats, search=graphs.IndependenceTests()).edges
    [('era', 'lift')]
    """

    threshold: float | None = None
    max_given: int = 2

    def _run(self, problem: Problem) -> Structure:
        check_at_least("max_given", self.max_given, 0)
        graph = nx.empty_graph(problem.count)
        graph.add_edges_from([*problem.required, *problem.free_pairs()])
        for size in range(min(self.max_given, problem.count - 2) + 1):
            pairs = [pair for pair in problem.free_pairs() if graph.has_edge(*pair)]
            _check_work(problem, graph, pairs, size)
            for first, second in pairs:
                around = [set(graph[first]) - {second}, set(graph[second]) - {first}]
                sets = {given for side in around for given in combinations(sorted(side), size)}
                if self._any_independent(problem, [(first, second, *given) for given in sets]):
                    graph.remove_edge(first, second)
        structure = Structure.of(problem.count, graph.edges)
        if self.threshold is None:
            _check_decomposition(problem, structure)
        return structure

    def _any_independent(self, problem: Problem, scopes: list[tuple[int, ...]]) -> bool:
        source, measure = problem.source, problem.measure
        if self.threshold is None:
            return bool(source.score(scopes, source.algebra.independent, apart=2).any())

        def mean_over_slices(tables: np.ndarray) -> np.ndarray:
            slices = np.moveaxis(tables, -1, 1)
            weights = source.algebra.project.reduce(slices, axis=(-2, -1))
            return np.average(measure.both_ways(slices), weights=weights, axis=1)

        scores = source.score(scopes, mean_over_slices, apart=2).round(DECIMALS)
        return bool((measure.sign * scores <= measure.sign * self.threshold).any())


def _check_work(problem: Problem, graph: nx.Graph, pairs: list[tuple[int, int]], size: int) -> None:
    tests = sum(math.comb(graph.degree[end] - 1, size) for pair in pairs for end in pair)
    if tests > MAX_TESTS:
        busiest = sorted(graph, key=graph.degree, reverse=True)[:5]
        raise LimitError(
            f"Conditioning on {size} attributes would take up to {tests:,} tests; the limit is "
            f"{MAX_TESTS:,}. The attributes with most neighbours are {problem.named(busiest)}. "
            "Set a higher threshold or a lower max_given, or use fewer attributes."
        )


def _check_decomposition(problem: Problem, structure: Structure) -> None:
    source, everything = problem.source, problem.source.everything
    tables = fit(source, structure)
    if source.cells(everything) > MAX_CELLS:
        warn("There are too many states to check that the graph decomposes the distribution.")
    elif not quality.decomposes(source.table(everything), source.algebra.joint(tables, everything)):
        warn(
            "The graph does not decompose the distribution, it only approximates it: tests of "
            "pairs can drop edges that are needed together, and so can forbidden edges. "
            "Exhaustive search finds an exact graph where there is one."
        )
