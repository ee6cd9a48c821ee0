"""Learning a network from a table, by any search and measure."""

import logging

import pandas as pd

from geoposs.errors import InputError, warn
from geoposs.graphs.data.algebra import Kind
from geoposs.graphs.data.attributes import Names, as_names, positions
from geoposs.graphs.data.factor import Factor
from geoposs.graphs.data.projections import Projections
from geoposs.graphs.data.table import Data, projections_of
from geoposs.graphs.inference.network import Network, fitted
from geoposs.graphs.limits import choose
from geoposs.graphs.search.annealing import Annealing
from geoposs.graphs.search.exhaustive import Exhaustive
from geoposs.graphs.search.genetic import Genetic
from geoposs.graphs.search.greedy import GreedyParents
from geoposs.graphs.search.independence import IndependenceTests
from geoposs.graphs.search.measures import measure_named
from geoposs.graphs.search.problem import NamedEdges, Problem, Search
from geoposs.graphs.search.spanning_tree import SpanningTree

SEARCHES: dict[str, type[Search]] = {
    "tree": SpanningTree,
    "greedy": GreedyParents,
    "annealing": Annealing,
    "genetic": Genetic,
    "independence": IndependenceTests,
    "exhaustive": Exhaustive,
}
# With at least MANY_CASES in all and no state allowed by FEW_CASES, the projections are flat.
FEW_CASES, MANY_CASES = 5, 30


def learn(
    table: Data,
    *,
    search: str | Search = "tree",
    measure: str | None = None,
    kind: Kind | None = None,
    required: NamedEdges = (),
    forbidden: NamedEdges = (),
    prior_size: float | None = None,
) -> Network:
    """Choose a graph for the data, and fill it with their projections.

    Parameters
    ----------
    table
        An ImpreciseTable, a DataFrame to make one from, or a joint distribution as a Factor.
    search
        "tree", "greedy", "annealing", "genetic", "independence" or "exhaustive". To change its
        settings, give a SpanningTree, GreedyParents, Annealing, Genetic, IndependenceTests or
        Exhaustive.
    measure
        How to score dependence, such as "S_gain", "d_mi", "d_chi2" or "info_gain".
    kind
        "possibilistic", "probabilistic" or "relational". The measure and the kind imply each
        other; without either, the network is possibilistic and the measure "S_gain".
    required, forbidden
        Pairs of attributes that must be linked, as (parent, child) in a directed search, and
        pairs that must not be linked in either direction.
    prior_size
        The equivalent sample size of the measure "bdeu_gain"; 1 by default.

    Examples
    --------
    >>> import pandas as pd
    >>> from geoposs import graphs
    >>> days = pd.DataFrame({"sky": ["blue", "grey", "?", "?"], "rain": ["no", "yes", "no", "no"]})
    >>> graphs.learn(days).query("rain", {"sky": "blue"}).to_dict()
    {'no': 0.75, 'yes': 0.0}
    """
    if not isinstance(search, Search):
        search = choose("search", search, SEARCHES)()
    problem = problem_of(table, measure, kind, required, forbidden, prior_size)
    logging.getLogger(__name__).info("Searching for a graph")
    network = fitted(problem.source, search._run(problem))
    warn_if_flat(problem.source)
    return network


def evaluate(
    table: Data,
    child: Names,
    parents: Names,
    *,
    measure: str | None = None,
    prior_size: float | None = None,
) -> float:
    """Measure how strongly one attribute depends on one or several others.

    `child` and `parents` name those attributes. `table`, `measure` and `prior_size` are as in
    `learn`.

    Examples
    --------
    >>> import pandas as pd
    >>> from geoposs import graphs
    >>> flats = pd.DataFrame({"era": list("oonn"), "lift": list("nnyy"), "view": list("abab")})
    >>> [graphs.evaluate(flats, "lift", other, measure="info_gain") for other in ("era", "view")]
    [1.0, 0.0]
    """
    problem = problem_of(table, measure, prior_size=prior_size)
    domains = problem.source.domains
    children = as_names(child, domains)
    if len(children) != 1:
        raise InputError(f"A measure takes one child, but got {child!r}.")
    scope = positions(children + as_names(parents, domains), domains)
    return float(problem.source.score([scope], problem.measure.formula)[0])


def rank_graphs(
    table: Data,
    *,
    search: Exhaustive | None = None,
    kind: Kind | None = None,
    required: NamedEdges = (),
    forbidden: NamedEdges = (),
) -> pd.DataFrame:
    """Return all graphs of an exhaustive search, best first: `edges`, `parameters`, `score`.

    `search` holds the settings of that search. `table`, `kind`, `required` and `forbidden` are as
    in `learn`.

    Examples
    --------
    >>> import pandas as pd
    >>> from geoposs import graphs
    >>> flats = pd.DataFrame({"era": list("oooonn"), "lift": list("nnnyyy")})
    >>> graphs.rank_graphs(flats)["edges"].tolist()
    [[('era', 'lift')], []]
    """
    problem = problem_of(table, None, kind, required, forbidden)
    ranking, names = (search or Exhaustive())._ranking(problem), problem.source.names
    ranking["edges"] = [
        [(names[first], names[second]) for first, second in structure.edges]
        for structure in ranking["structure"]
    ]
    return ranking[["edges", "parameters", "score"]]


def problem_of(
    table: Data,
    measure: str | None,
    kind: Kind | None = None,
    required: NamedEdges = (),
    forbidden: NamedEdges = (),
    prior_size: float | None = None,
) -> Problem:
    if isinstance(table, Factor):
        kind = kind or table.kind
    scorer = measure_named(measure, kind, prior_size)
    return Problem(projections_of(table, scorer.kind), scorer, required, forbidden)


def warn_if_flat(source: Projections) -> None:
    if source.kind != "possibilistic" or not source.has_cases or source.total < MANY_CASES:
        return
    peak = source.boxes.weights.max()
    if peak < FEW_CASES:
        warn(
            f"The table is too sparse to show much: no combination of values is shared by more "
            f"than {peak:.3g} of its {source.total:,.0f} cases, so maximum projections tell "
            "little more than which values occur together. Use fewer columns or fewer values, "
            "or a probabilistic measure."
        )
