"""Fitting the field patch by patch, and trying it on sales that it was not shown."""

import math
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

import numpy as np
import pandas as pd
from joblib import cpu_count

from geoposs.market.field.patches import Field, Patch, divide
from geoposs.market.field.solving import Problem, Variances
from geoposs.market.field.terms import ROLES, design, terms_for
from geoposs.market.ground import Ground

Found = TypeVar("Found")

# Draws of the field's error. With 64, a range's width is known to a tenth.
_DRAWS, _REGION_DRAWS, _HOLDOUT_DRAWS = 64, 32, 12
# A model of the metrics is expected to be worth 0.4 of its word, give or take 0.3.
_USUAL_WORTH, _WORTH_PULL = 0.4, 0.3**-2
# Each patch in hand takes up to a gigabyte.
_MOST_THREADS = 4


class Holdout(NamedTuple):
    """Sales to hide. They are then estimated as they are, or with the values of `changes`."""

    hidden: np.ndarray
    scattered: bool = False
    with_variance: bool = False
    changes: dict[str, float] = {}  # noqa: RUF012


@dataclass
class _Site:
    """One patch while it is being fitted."""

    number: int
    segments: np.ndarray
    rows: np.ndarray
    variances: Variances
    weights: np.ndarray
    rng: np.random.Generator
    problem: Problem | None = field(default=None, repr=False)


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
        most_patches: int | None = None,
    ) -> None:
        """`without` names terms to leave out, to see what they earn.

        With `most_patches`, only a sample of a region is fitted. That is enough for variances and
        holdouts, but gives no field.
        """
        self._ground, self._sales, self._local, self._without = ground, sales, local, without
        self._segment = sales["segment"].to_numpy()
        self._owner, reaches = divide(ground, np.bincount(self._segment, minlength=len(ground)))
        self._sites = []
        for number, segments in enumerate(reaches):
            rows = np.flatnonzero(np.isin(self._segment, segments))
            rng = np.random.default_rng([seed, number])
            self._sites.append(_Site(number, segments, rows, start, np.ones(len(rows)), rng))
        self._sites = self._sites[:: math.ceil(len(reaches) / (most_patches or len(reaches)))]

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
            own = self._own(site)
            weights[site.rows[own]] = site.weights[own]
        return weights

    def learn(self, observed: np.ndarray, rounds: list[bool]) -> Field:
        """Learn the variances, and in the rounds marked True the weights, and fit without draws."""

        def fit(site: _Site, problem: Problem) -> Patch:
            for reweigh in rounds:
                problem.learn(observed[site.rows], reweigh=reweigh)
            return Patch(problem.terms, problem.solve(observed[site.rows]), np.empty((0, 0)))

        return Field(self._map(fit), self._owner)

    def worth_of(self, candidate: np.ndarray, observed: np.ndarray) -> float:
        """How much of a difference in `candidate` is real: its slope, beside the field."""

        def products(site: _Site, problem: Problem) -> np.ndarray:
            # The field first gives up half of the candidate, or it would leave it nothing.
            problem.learn((observed - candidate / 2)[site.rows], reweigh=False)
            unexplained = problem.unexplained(candidate[site.rows]) / site.variances.noise
            return unexplained @ np.column_stack([observed[site.rows], candidate[site.rows]])

        with_observed, with_itself = np.sum(self._map(products), axis=0)
        slope = (with_observed + _WORTH_PULL * _USUAL_WORTH) / (with_itself + _WORTH_PULL)
        return float(np.clip(slope, 0, 1.2))

    def finish(
        self,
        observed: np.ndarray,
        *,
        rounds: Collection[bool] = (),
        holdouts: Collection[Holdout] = (),
        in_holdouts: np.ndarray | None = None,
        draws: bool = True,
    ) -> tuple[Field, list[pd.DataFrame]]:
        """The field with draws of its errors, and each holdout's estimates of its hidden sales.

        Learning and holdouts see `in_holdouts`, if given, in place of `observed`.
        """
        count = draws * (_DRAWS if len(self._sites) == 1 else _REGION_DRAWS)
        tried = observed if in_holdouts is None else in_holdouts

        def fit(site: _Site, problem: Problem) -> tuple[Patch, dict[int, pd.DataFrame]]:
            for reweigh in rounds:
                problem.learn(tried[site.rows], reweigh=reweigh)
            errors = _shared(problem, problem.errors(count)).astype(np.float16)
            patch = Patch(problem.terms, problem.solve(observed[site.rows]), errors)
            # The scattered holdouts need the whole problem's factorisation, so they go first.
            in_turn = sorted(enumerate(holdouts), key=lambda pair: not pair[1].scattered)
            return patch, {at: self._try(site, problem, holdout, tried) for at, holdout in in_turn}

        patches, found = zip(*self._map(fit), strict=True)
        self._sites[0].problem = None
        estimates = [pd.concat([part[at] for part in found]) for at in range(len(holdouts))]
        return Field(list(patches), self._owner), [each.sort_index() for each in estimates]

    def _try(
        self, site: _Site, problem: Problem, holdout: Holdout, tried: np.ndarray
    ) -> pd.DataFrame:
        hidden, observed = holdout.hidden[site.rows], tried[site.rows]
        if holdout.scattered:
            patch = Patch(problem.terms, problem.solve_without(hidden, observed), np.empty((0, 0)))
        else:
            draws = _HOLDOUT_DRAWS * holdout.with_variance
            coefficients, errors = problem.refit_without(hidden, observed, draws)
            patch = Patch(problem.terms, coefficients, _shared(problem, errors))
        asked = hidden & self._own(site)
        matrix = problem.design[asked]
        if holdout.changes:
            matrix = design(
                patch.terms, self._sales.iloc[site.rows[asked]].assign(**holdout.changes)
            )
        found = pd.DataFrame(patch.parts(matrix), site.rows[asked], list(ROLES))
        if holdout.with_variance:
            found["variance"] = np.mean(patch.draws(matrix) ** 2, axis=1)
        return found

    def _own(self, site: _Site) -> np.ndarray:
        return self._owner[self._segment[site.rows]] == site.number

    def _map(self, work: Callable[[_Site, Problem], Found]) -> list[Found]:
        def run(site: _Site) -> Found:
            with self._problem(site) as problem:
                return work(site, problem)

        if len(self._sites) == 1:
            return [run(self._sites[0])]
        with ThreadPoolExecutor(min(cpu_count(), _MOST_THREADS)) as threads:
            return list(threads.map(run, self._sites))

    @contextmanager
    def _problem(self, site: _Site) -> Iterator[Problem]:
        """A region's problems would not fit in memory together, so only a lone one is kept."""
        if (problem := site.problem) is None:
            sales = self._sales.iloc[site.rows]
            terms = terms_for(self._ground, site.segments, sales, self._local)
            terms = [term for term in terms if term.name not in self._without]
            problem = Problem(terms, sales, site.variances, site.weights, site.rng)
        yield problem
        site.variances, site.weights = problem.variances, problem.weights
        site.problem = problem if len(self._sites) == 1 else None


def _shared(problem: Problem, errors: np.ndarray) -> np.ndarray:
    """Without the addresses, whose error belongs to single sales."""
    return errors[: sum(len(term) for term in problem.terms if term.role != "address")]
