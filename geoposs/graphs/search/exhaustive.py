"""Trying every graph, which only a handful of attributes allows."""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import product

import pandas as pd

from geoposs.errors import GeopossWarning, LimitError
from geoposs.graphs.data.projections import Projections
from geoposs.graphs.inference import quality
from geoposs.graphs.inference.fitting import fit
from geoposs.graphs.inference.join_tree import Tables
from geoposs.graphs.inference.structure import Edge, Structure, cycle_in
from geoposs.graphs.limits import check_among, check_at_least
from geoposs.graphs.search.problem import Problem, Search

MAX_CANDIDATES = 60_000  # six attributes undirected, or five directed
MAX_WORK = 1_000_000_000  # candidates times states


@dataclass(frozen=True, kw_only=True)
class Exhaustive(Search):
    """Score every graph; among the best, take the one with fewest edges, then parameters.

    With the defaults, that is the sparsest graph that decomposes the distribution exactly.

    Parameters
    ----------
    directed
        Try directed acyclic graphs instead of undirected ones.
    criterion
        "divergence", or the quality Q in one of its variants: "min", "avg" or "max".
    penalty
        Added to the criterion for each parameter.

    Examples
    --------
    >>> import pandas as pd
    >>> from geoposs import graphs
    >>> flats = pd.DataFrame({"era": list("oonn"), "lift": list("nnyy"), "view": list("abab")})
    >>> graphs.learn(flats, search=graphs.Exhaustive()).edges
    [('era', 'lift')]
    """

    directed: bool = False
    criterion: str = "divergence"
    penalty: float = 0.0

    def _run(self, problem: Problem) -> Structure:
        return self._ranking(problem)["structure"].iloc[0]

    def _ranking(self, problem: Problem) -> pd.DataFrame:
        check_at_least("penalty", self.penalty, 0)
        source = problem.source
        self._check_size(problem)
        if self.directed:
            problem.check_acyclic()
        judge, project = self._judge(source), cache(source.table)
        rows = []
        with warnings.catch_warnings():
            # A poor fit only lowers a candidate's rank. The winner is fitted again, with warnings.
            warnings.simplefilter("ignore", GeopossWarning)
            for edges in all_graphs(problem, directed=self.directed):
                structure = Structure.of(problem.count, edges, directed=self.directed)
                parameters = sum(map(source.cells, structure.scopes))
                score = judge(fit(source, structure, project)) + self.penalty * parameters
                rows.append((structure, len(edges), parameters, round(score, 10) + 0.0))
        ranking = pd.DataFrame(rows, columns=["structure", "n_edges", "parameters", "score"])
        return ranking.sort_values(["score", "n_edges", "parameters"], ignore_index=True)

    def _judge(self, source: Projections) -> Callable[[Tables], float]:
        check_among("criterion", self.criterion, ["divergence", *quality.VARIANTS])
        if self.criterion != "divergence":
            cases, sizes = source.cases, source.named_sizes()
            return lambda tables: quality.quality(cases, tables, sizes, self.criterion)
        joint = source.table(source.everything)
        return lambda tables: quality.divergence(
            joint, source.algebra.joint(tables, source.everything), source.kind
        )

    def _check_size(self, problem: Problem) -> None:
        everything = problem.source.everything
        choices, free = 3 if self.directed else 2, len(problem.free_pairs())
        candidates = choices**free
        if candidates > MAX_CANDIDATES or candidates * problem.source.cells(everything) > MAX_WORK:
            raise LimitError(
                f"Exhaustive search over {problem.named(everything)} would try {choices}^{free} "
                f"graphs. The limits are {MAX_CANDIDATES:,} graphs, and {MAX_WORK:,} for graphs "
                "times states. Use at most six attributes (five if directed), require or forbid "
                "some edges, or choose another search."
            )


def all_graphs(problem: Problem, *, directed: bool) -> Iterator[list[Edge]]:
    """Yield each undirected, or each directed acyclic, graph that the constraints allow."""
    fixed = problem.arcs if directed else sorted(problem.required)
    options = [
        (None, pair, pair[::-1]) if directed else (None, pair) for pair in problem.free_pairs()
    ]
    for choice in product(*options):
        edges = fixed + [edge for edge in choice if edge]
        if not directed or not cycle_in(edges):
            yield edges
