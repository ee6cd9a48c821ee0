"""Every search by every measure, side by side, as in Borgelt's table of results."""

import logging
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import fields, replace
from typing import Any

import numpy as np
import pandas as pd

from geoposs.errors import GeopossWarning, InputError, LimitError
from geoposs.graphs.data.boxes import Boxes
from geoposs.graphs.data.table import ImpreciseTable
from geoposs.graphs.inference import quality
from geoposs.graphs.inference.fitting import fit
from geoposs.graphs.inference.structure import Structure
from geoposs.graphs.limits import check_among, choose
from geoposs.graphs.search.exhaustive import Exhaustive
from geoposs.graphs.search.hypertree import HypertreeSearch
from geoposs.graphs.search.independence import IndependenceTests
from geoposs.graphs.search.learning import SEARCHES, problem_of, warn_if_flat
from geoposs.graphs.search.measures import MEASURES
from geoposs.graphs.search.problem import Problem, Search
from geoposs.graphs.search.spanning_tree import SpanningTree

COLUMNS = ["search", "measure", "edges", "parameters", "train", "test", "missed", "note"]


def compare_searches(
    table: ImpreciseTable | pd.DataFrame,
    *,
    searches: Iterable[str | Search] | None = None,
    measures: Iterable[str] | None = None,
    test_share: float = 0.3,
    variant: str = "avg",
    seed: int = 0,
) -> pd.DataFrame:
    """Learn a graph by each search and each measure, and judge it on cases held out at random.

    Whatever measure chose a graph, it is filled as a possibilistic network, so that all rows are
    on one scale. The first row is the graph without edges.

    Parameters
    ----------
    searches, measures
        As for `learn`; by default, all. Searches that use no measure get one row. Independence
        tests without a threshold take the score of the weakest edge of the measure's best tree.
    test_share
        The share of the cases to hold out. With 0, all are used for training.
    variant
        Which degree an imprecise case gets among those of its states: "min", "avg" or "max".
    seed
        Of the split, and of the searches that are given by name.
    table
        The cases, as an `ImpreciseTable` or a frame to make one from.

    Returns
    -------
    A row for each search and measure, with its `edges` and `parameters`. `train` and `test` are
    the quality Q per case, which is smaller for a closer fit. `missed` is the share of the test
    cases that the network holds to be impossible; they lower `test`, so read the two together.
    Where a search would pass a size limit, its row is empty but for a `note` that says so.

    Examples
    --------
    >>> import pandas as pd
    >>> from geoposs import graphs
    >>> flats = pd.DataFrame({"era": list("ooonnn"), "lift": list("nnyyyy")})
    >>> found = graphs.compare_searches(flats, searches=["tree"], measures=["d_mi"], test_share=0)
    >>> found[["search", "edges", "parameters", "train"]].round(2)
      search  edges  parameters  train
    0   none      0           4   0.42
    1   tree      1           4   0.39
    """
    check_among("variant of Q", variant, quality.VARIANTS)
    jobs = list(_jobs(_listed(searches, SEARCHES), _listed(measures, MEASURES), seed))
    whole = table if isinstance(table, ImpreciseTable) else ImpreciseTable(table)
    train, test = _split(whole, test_share, seed)
    source = train._projections("possibilistic")
    warn_if_flat(source)

    def judged(structure: Structure) -> dict[str, Any]:
        network = fit(source, structure), source.named_sizes()
        row: dict[str, Any] = {"edges": len(structure.edges), "note": ""}
        row["parameters"] = sum(map(source.cells, structure.scopes))
        row["train"] = quality.quality(source.cases, *network, variant) / source.total
        if len(test):
            row["test"] = np.average(
                quality.case_degrees(test, *network, variant), weights=test.weights
            )
            row["missed"] = np.average(
                quality.case_degrees(test, *network, "max") == 0, weights=test.weights
            )
        return row

    rows = [{"search": "none", "measure": ""} | judged(Structure.of(len(source.names), []))]
    for label, search, measure in jobs:
        if label != rows[-1]["search"]:
            logging.getLogger(__name__).info("Searching: %s", label)
        try:
            row = judged(_graph(search, problem_of(train, measure)))
        except LimitError as error:
            row = {"note": str(error)}
        rows.append({"search": label, "measure": measure or ""} | row)
    return pd.DataFrame(rows, columns=COLUMNS).astype({"edges": "Int64", "parameters": "Int64"})


def _listed(given: Any, everything: Iterable[str]) -> list[Any]:
    if isinstance(given, str | Search):
        return [given]
    return list(everything if given is None else given)


def _jobs(
    searches: list[str | Search], measures: list[str], seed: int
) -> Iterator[tuple[str, Search, str | None]]:
    for measure in measures:
        check_among("measure", measure, MEASURES)
    for given in searches:
        search = given if isinstance(given, Search) else choose("search", given, SEARCHES)()
        if isinstance(given, str) and isinstance(search, HypertreeSearch):
            search = replace(search, seed=seed)
        label = _label(search) if search is given else str(given)
        if isinstance(search, HypertreeSearch | Exhaustive):
            yield label, search, None
        else:
            yield from ((label, search, measure) for measure in measures)


def _label(search: Any) -> str:
    """Name a search with the settings that are not its defaults."""
    name = next(name for name, kind in SEARCHES.items() if isinstance(search, kind))
    changed = [each.name for each in fields(search) if getattr(search, each.name) != each.default]
    return " ".join([name, *(f"{setting}={getattr(search, setting)}" for setting in changed)])


def _split(table: ImpreciseTable, share: float, seed: int) -> tuple[ImpreciseTable, Boxes]:
    """A row of weight 3 stands for three cases, each of which may be held out."""
    if not 0 <= share < 1:
        raise InputError(f"The share of test cases must be at least 0 and below 1; got {share!r}.")
    rng, cases = np.random.default_rng(seed), table._cases
    whole, fraction = np.divmod(cases.weights, 1)
    held = rng.binomial(whole.astype(int), share) + fraction * (rng.random(len(cases)) < share)
    train = cases.reweighted(cases.weights - held)
    if not len(train):
        raise InputError("No case is left for training. Give more rows, or hold out fewer.")
    return table._with_cases(train), cases.reweighted(held)


def _graph(search: Search, problem: Problem) -> Structure:
    if isinstance(search, IndependenceTests) and search.threshold is None:
        # Exact independence hardly ever holds in a sample, and each measure has its own scale.
        strengths = problem.strengths(SpanningTree()._run(problem).edges, directed=False)
        search = replace(search, threshold=problem.measure.sign * min(strengths, default=0.0))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", GeopossWarning)
        return search._run(problem)
