"""Fitting the field patch by patch, and trying it on sales that it was not shown."""

from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd
from joblib import cpu_count

from geoposs.cluster import run_each
from geoposs.market.field.patches import Field, Patch, divide
from geoposs.market.field.solving import Problem, Variances
from geoposs.market.field.terms import ROLES, Term, design, terms_for
from geoposs.market.ground import Ground
from geoposs.progress import report_progress

Found = TypeVar("Found")

# Draws of the field's error. With 64, a range's width is known to a tenth.
_DRAWS, _REGION_DRAWS, _HOLDOUT_DRAWS = 64, 32, 12
# A model of the metrics is expected to be worth 0.4 of its word, give or take 0.3.
_USUAL_WORTH, _WORTH_PULL = 0.4, 0.3**-2
# Each patch in hand takes up to a gigabyte.
_MOST_THREADS = 4
# So many patches of a region tell what the metrics are worth in all of it.
_ENOUGH_PATCHES = 3


class Holdout(NamedTuple):
    """Sales to hide. They are then estimated as they are, or with the values of `changes`."""

    hidden: np.ndarray
    scattered: bool = False
    with_variance: bool = False
    changes: dict[str, float] = {}  # noqa: RUF012


@dataclass(frozen=True)
class _Site:
    """One patch while it is being fitted. `rows` are its sales, and it serves those it `owns`."""

    number: int
    terms: list[Term]
    rows: np.ndarray
    owns: np.ndarray
    variances: Variances
    weights: np.ndarray
    seed: int

    def problem(self, sales: pd.DataFrame) -> Problem:
        rng = np.random.default_rng([self.seed, self.number])
        return Problem(self.terms, sales, self.variances, self.weights, rng)


class Fitting:
    """The field of some sales, on its way from the usual variances to its own."""

    def __init__(
        self,
        ground: Ground,
        sales: pd.DataFrame,
        start: Variances,
        seed: int,
        *,
        local: Sequence[str] = (),
        without: Collection[str] = (),
        client: Any = None,
    ) -> None:
        """`without` names terms to leave out, to see what they earn. `client` fits the patches."""
        self._sales, self._client, self._rng = sales, client, np.random.default_rng(seed)
        segment = sales["segment"].to_numpy()
        self._owner, reaches = divide(ground, np.bincount(segment, minlength=len(ground)))
        self._sites = []
        for number, segments in enumerate(reaches):
            rows = np.flatnonzero(np.isin(segment, segments))
            terms = terms_for(ground, segments, sales.iloc[rows], local)
            terms = [term for term in terms if term.name not in without]
            owns = self._owner[segment[rows]] == number
            self._sites.append(_Site(number, terms, rows, owns, start, np.ones(len(rows)), seed))
        # A region's problems would not fit in memory together, so only a lone one is kept.
        self._lone = self._sites[0].problem(sales) if len(reaches) == 1 else None

    @property
    def variances(self) -> Variances:
        """The patches' mean."""
        terms = pd.DataFrame([site.variances.terms for site in self._sites]).mean().to_dict()
        return Variances(terms, float(np.mean([site.variances.noise for site in self._sites])))

    @property
    def weights(self) -> np.ndarray:
        """Each sale's weight, which is small for a wild price."""
        weights = np.empty(len(self._sales))
        for site in self._sites:
            weights[site.rows[site.owns]] = site.weights[site.owns]
        return weights

    def learn(self, observed: np.ndarray, rounds: list[bool]) -> Field:
        """Learn the variances, and in the rounds marked True the weights, and fit without draws."""
        return Field(
            self._map(partial(_learned, rounds), self._sites, observed=observed), self._owner
        )

    def worth_of(self, candidate: np.ndarray, observed: np.ndarray) -> tuple[float, float]:
        """How much of a difference in `candidate` is real: its slope, and that slope's error."""
        sites = self._sites[:: -(-len(self._sites) // _ENOUGH_PATCHES)]
        products = self._map(_products, sites, candidate=candidate, observed=observed)
        with_observed, with_itself = np.sum(products, axis=0)
        slope = (with_observed + _WORTH_PULL * _USUAL_WORTH) / (with_itself + _WORTH_PULL)
        return float(np.clip(slope, 0, 1.2)), float((with_itself + _WORTH_PULL) ** -0.5)

    def finish(
        self,
        observed: np.ndarray,
        *,
        rounds: Collection[bool] = (),
        holdouts: Sequence[Holdout] = (),
        in_holdouts: np.ndarray | None = None,
        doubt: Callable[[int, np.random.Generator], np.ndarray] | None = None,
    ) -> tuple[Field, list[pd.DataFrame]]:
        """The field with draws of its errors, and each holdout's estimates of its hidden sales.

        Learning and holdouts see `in_holdouts`, if given, in place of `observed`. `doubt` draws
        the error of what was taken out of each segment's prices, which is negligible in a region.
        """
        draws = _DRAWS if len(self._sites) == 1 else _REGION_DRAWS
        hidden = {f"hidden_{at}": holdout.hidden for at, holdout in enumerate(holdouts)}
        tests = [holdout._replace(hidden=np.empty(0, bool)) for holdout in holdouts]
        tried = observed if in_holdouts is None else in_holdouts
        is_alone = self._lone is not None
        taken_out = doubt(draws, self._rng) if doubt and is_alone else None
        work = partial(_finished, rounds, draws, taken_out, tests, is_alone)
        finished = self._map(work, self._sites, observed=observed, tried=tried, **hidden)
        patches, found = zip(*finished, strict=True)
        self._lone = None
        estimates = [pd.concat([part[at] for part in found]) for at in range(len(holdouts))]
        return Field(list(patches), self._owner), [each.sort_index() for each in estimates]

    def _map(
        self,
        work: Callable[[Problem, pd.DataFrame], Found],
        sites: list[_Site],
        **columns: np.ndarray,
    ) -> list[Found]:
        """Do `work` on each site's sales, which are given these further `columns`."""

        def sales_of(site: _Site) -> pd.DataFrame:
            given = {name: values[site.rows] for name, values in columns.items()}
            return self._sales.iloc[site.rows].set_axis(site.rows).assign(owned=site.owns, **given)

        def here(site: _Site) -> tuple[_Site, Found]:
            return _worked(work, (site, sales_of(site)), self._lone)

        found = {}
        with ThreadPoolExecutor(min(cpu_count(), _MOST_THREADS)) as threads:
            done: Iterator[tuple[_Site, Found]]
            if self._client is None or self._lone is not None:
                done = map(here, sites) if len(sites) == 1 else threads.map(here, sites)
            else:
                jobs = ((site, sales_of(site)) for site in sites)
                done = run_each(self._client, partial(_worked, work), jobs)
            for site, found[site.number] in done:
                self._sites[site.number] = site
                report_progress("Fitting patches", len(found), len(sites))
        return [found[number] for number in sorted(found)]


def _worked(
    work: Callable[[Problem, pd.DataFrame], Found],
    job: tuple[_Site, pd.DataFrame],
    problem: Problem | None = None,
) -> tuple[_Site, Found]:
    site, sales = job
    problem = problem or site.problem(sales)
    found = work(problem, sales)
    return replace(site, variances=problem.variances, weights=problem.weights), found


def _learned(rounds: list[bool], problem: Problem, sales: pd.DataFrame) -> Patch:
    observed = sales["observed"].to_numpy()
    for reweigh in rounds:
        problem.learn(observed, reweigh=reweigh)
    return Patch(problem.terms, problem.solve(observed), np.empty((0, 0)))


def _products(problem: Problem, sales: pd.DataFrame) -> np.ndarray:
    observed, candidate = sales[["observed", "candidate"]].to_numpy().T
    # The field first gives up half of the candidate, or it would leave it nothing.
    problem.learn(observed - candidate / 2, reweigh=False)
    unexplained = problem.unexplained(candidate) / problem.variances.noise
    return unexplained @ np.column_stack([observed, candidate])


def _finished(
    rounds: Collection[bool],
    draws: int,
    taken_out: np.ndarray | None,
    holdouts: list[Holdout],
    is_alone: bool,
    problem: Problem,
    sales: pd.DataFrame,
) -> tuple[Patch, dict[int, pd.DataFrame]]:
    for reweigh in rounds:
        problem.learn(sales["tried"].to_numpy(), reweigh=reweigh)
    problem.doubt_variances()

    def tried(on: Problem, *, scattered: bool) -> dict[int, pd.DataFrame]:
        return {
            at: _tried(on, sales, each._replace(hidden=sales[f"hidden_{at}"].to_numpy()))
            for at, each in enumerate(holdouts)
            if each.scattered == scattered
        }

    # Whole refits take over the factorisation, so they go last, or to a twin on an idle core.
    with ThreadPoolExecutor(1) as spare:
        refits = spare.submit(tried, problem.twin(), scattered=False) if is_alone else None
        errors = _shared(problem, problem.errors(draws, taken_out)).astype(np.float16)
        patch = Patch(problem.terms, problem.solve(sales["observed"].to_numpy()), errors)
        found = tried(problem, scattered=True)
    return patch, found | (refits.result() if refits else tried(problem, scattered=False))


def _tried(problem: Problem, sales: pd.DataFrame, holdout: Holdout) -> pd.DataFrame:
    hidden, observed = holdout.hidden, sales["tried"].to_numpy()
    if holdout.scattered:
        patch = Patch(problem.terms, problem.solve_without(hidden, observed), np.empty((0, 0)))
    else:
        draws = _HOLDOUT_DRAWS * holdout.with_variance
        coefficients, errors = problem.refit_without(hidden, observed, draws)
        patch = Patch(problem.terms, coefficients, _shared(problem, errors))
    asked = hidden & sales["owned"].to_numpy()
    matrix = problem.design[asked]
    if holdout.changes:
        matrix = design(patch.terms, sales[asked].assign(**holdout.changes))
    found = pd.DataFrame(patch.parts(matrix), sales.index[asked], list(ROLES))
    if holdout.with_variance:
        found["variance"] = np.mean(patch.draws(matrix) ** 2, axis=1)
    return found


def _shared(problem: Problem, errors: np.ndarray) -> np.ndarray:
    """Without the addresses, whose error belongs to single sales."""
    return errors[: sum(len(term) for term in problem.terms if term.role != "address")]
