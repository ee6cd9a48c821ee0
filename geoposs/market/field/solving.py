"""Fitting one patch of the field: its coefficients, their errors, and how much each term varies."""

from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
import qdldl
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg, spsolve_triangular
from scipy.special import ndtri

from geoposs.market.field.terms import Term, design

# A price further off than this many deviations counts less, and a wild one hardly at all.
_ORDINARY = 2.5
# What is left of a normal sample's variance once it is weighted so.
_KEPT_VARIANCE = 0.98
# Each term's usual variance counts for this many observed effects, which steadies small towns.
_PULL = 1.0
# Probes of the terms' degrees of freedom. A large market averages their noise out by itself.
_PROBES, _PROBES_IF_LARGE, _LARGE = 12, 3, 20_000
_LONGEST_STRIDE = 2.5
# Exact prices would otherwise drive the noise to zero, and the equations to singularity.
_LEAST_NOISE = 0.005**2


@dataclass(frozen=True)
class Variances:
    """Of each term, by name, and of one observation of weight 1."""

    terms: dict[str, float]
    noise: float


class Settled(Variances):
    """Variances that were learned from nearly the same sales, and are kept as they are."""


class Normal:
    """The factorised normal equations, which can be solved for any number of right-hand sides."""

    def __init__(self) -> None:
        self._pattern: sparse.csc_array | None = None

    def factorise(self, upper: sparse.csc_array) -> None:
        """Ordering the unknowns costs as much as factorising, so it is kept while it can be."""
        if self._pattern is not None:
            upper = upper + self._pattern
        if self._pattern is not None and upper.nnz == self._pattern.nnz:
            self._solver.update(upper, upper=True)
        else:
            self._solver: qdldl.Solver = qdldl.Solver(upper, upper=True)
            # A trace of each entry keeps it in place when a later sum happens to cancel.
            trace = np.full(upper.nnz, np.finfo(np.float32).tiny)
            self._pattern = sparse.csc_array((trace, upper.indices, upper.indptr), upper.shape)

    def solve(self, sides: np.ndarray) -> np.ndarray:
        if sides.ndim == 1:
            return self._solver.solve(sides)
        return np.column_stack([self._solver.solve(side) for side in sides.T])


class Problem:
    """The regression of some observations on `terms`, at the current weights and variances.

    If each of the `rows` has a ``key`` of random bits, one row more or less changes no other's.
    """

    def __init__(
        self,
        terms: list[Term],
        rows: pd.DataFrame,
        variances: Variances,
        weights: np.ndarray,
        rng: np.random.Generator,
    ) -> None:
        self.terms, self.design, self._rng = terms, design(terms, rows), rng
        self._transposed = self.design.T.tocsr()
        self._sizes = np.array([len(term) for term in terms])
        self._unit_prior = sparse.block_diag([term.precision() for term in terms], format="csr")
        self._normal, self._doubts = Normal(), np.zeros(len(terms))
        bits = np.arange(_PROBES if len(rows) < _LARGE else _PROBES_IF_LARGE, dtype=np.uint64)
        keys = rows["key"] if "key" in rows else rng.integers(2**63, size=len(rows))
        self._probes = 2.0 * (np.asarray(keys, np.uint64)[:, None] >> bits & 1) - 1
        usual = {term.name: term.usual**2 for term in terms}
        self._weigh(weights)
        self.assume(replace(variances, terms=usual | variances.terms))

    def solve(self, observed: np.ndarray) -> np.ndarray:
        """The coefficients that fit `observed`, or each of its columns."""
        return self._normal.solve(self._transposed @ (self.weights * observed.T).T)

    def unexplained(self, observed: np.ndarray) -> np.ndarray:
        """What the field leaves of `observed`, weighted: its inverse covariance applied to it."""
        return (self.weights * (observed - self.design @ self.solve(observed)).T).T

    def learn(self, observed: np.ndarray, *, reweigh: bool) -> None:
        """One round of MacKay's update: each term's variance, the noise, and maybe the weights.

        A term's degrees of freedom are how much of some random signs it fits (Hutchinson, 1989).
        """
        if isinstance(self.variances, Settled):
            if reweigh:
                self._reweigh((observed - self.design @ self.solve(observed)) ** 2)
                self.assume(self.variances)
            return
        coefficients, root = self.solve(observed), np.sqrt(self.weights)[:, None]
        fitted, pulls = self.solve(self._probes / root), self._transposed @ (self._probes * root)
        current = np.array([self.variances.terms[term.name] for term in self.terms])
        freedom = self._by_term(fitted * pulls).mean(axis=1).clip(0)
        usual = self._usual(current, freedom)
        roughness = self._by_term(coefficients * (self._unit_prior @ coefficients))
        learned = (roughness + _PULL * usual) / (freedom + _PULL)
        # The update crawls for a term that each sale says little about, so its step is lengthened.
        kept = self._by_term(self.solve(self.design @ fitted) * pulls).mean(axis=1).clip(0, freedom)
        stride = ((freedom + _PULL) / (kept + _PULL)).clip(1, _LONGEST_STRIDE)
        learned *= (learned / current).clip(0.5, 2) ** (stride - 1)

        left = 1 - min(freedom.sum() / len(observed), 0.8)
        squares = (observed - self.design @ coefficients) ** 2 / left
        names, variance = [term.name for term in self.terms], self._noise(squares)
        if reweigh:
            self._reweigh(squares)
        self.assume(Variances(dict(zip(names, learned.tolist(), strict=True)), variance))

    def _noise(self, squares: np.ndarray) -> float:
        kept_share = 1 if self.weights.min() == 1 else _KEPT_VARIANCE
        return max(float(np.mean(self.weights * squares)) / kept_share, _LEAST_NOISE)

    def _reweigh(self, squares: np.ndarray) -> None:
        self._weigh(1 / np.maximum(squares / self._noise(squares) / _ORDINARY**2, 1))

    def _usual(self, current: np.ndarray, freedom: np.ndarray) -> np.ndarray:
        """A town whose districts differ more than usual is expected to have such streets too."""
        usual = np.array([term.usual**2 for term in self.terms])
        is_place = np.array([term.role == "place" for term in self.terms])
        say = is_place * freedom / (freedom + _PULL)
        return usual * np.exp(is_place * (say @ np.log(current / usual)) / (say.sum() + 1))

    def assume(self, variances: Variances) -> None:
        self.variances = variances
        self._normal.factorise(self._gram + _upper(self._prior()))

    def doubt_variances(self) -> None:
        """Let later draws allow for how little the sales tell of each term's variance.

        Twice the information on its logarithm is the trace of the square of the term's smoother.
        """
        root, probes = np.sqrt(self.weights)[:, None], self._probes[:, :: _PROBES // 3]
        fitted, pulls = self.solve(probes / root), self._transposed @ (probes * root)
        term = np.repeat(np.arange(len(self.terms)), self._sizes)[:, None]
        traces = [
            np.sum(self.solve(self.design @ (fitted * (term == at))) * pulls * (term == at))
            for at in range(len(self.terms))
        ]
        self._doubts = np.sqrt(2 / (np.clip(traces, 0, None) / probes.shape[1] + _PULL))

    def errors(self, count: int, of_segments: np.ndarray | None = None) -> np.ndarray:
        """Draws of the coefficients' error: what fitting a simulated market gets wrong.

        Each market has variances of its own, as far from ours as the sales leave open. It also has
        one draw `of_segments`: the error of what was taken out of their prices before this fit.
        """
        return self._errors(self.weights, count, of_segments)

    def solve_without(self, hidden: np.ndarray, observed: np.ndarray) -> np.ndarray:
        """The coefficients without the `hidden` rows, which must be a scattered few.

        The whole problem is then so like this one that a few steps of conjugate gradients do.
        """
        weights, prior, shape = self.weights * ~hidden, self._prior(), self._unit_prior.shape
        matrix = LinearOperator(
            shape,
            lambda x: self._transposed @ (weights * (self.design @ x)) + prior @ x,
            dtype=float,
        )
        start = self.solve(observed)
        remainder = self._transposed @ (weights * observed) - matrix @ start
        guide = LinearOperator(shape, self._normal.solve, dtype=float)
        return start + cg(matrix, remainder, rtol=1e-3, maxiter=40, M=guide)[0]

    def twin(self) -> "Problem":
        """One that can `refit_without` in another thread, while this one is still in use."""
        twin = copy(self)
        twin._normal, twin._rng = Normal(), self._rng.spawn(1)[0]
        return twin

    def refit_without(
        self, hidden: np.ndarray, observed: np.ndarray, draws: int = 0
    ) -> tuple[np.ndarray, np.ndarray]:
        """The coefficients and their errors without any `hidden` rows. This ends the problem's use.

        Only further calls of this method may follow, since it takes over the factorisation.
        """
        part, weights = self.design[hidden], self.weights * ~hidden
        # Hidden rows keep a trace of weight, or rounding could leave less than none.
        removed = part.T.tocsr() @ _scaled(part, self.weights[hidden] * (1 - 1e-9))
        self._normal.factorise(self._gram - _upper(removed) + _upper(self._prior()))
        coefficients = self._normal.solve(self._transposed @ (weights * observed))
        return coefficients, self._errors(weights, draws)

    def _errors(
        self, weights: np.ndarray, count: int, of_segments: np.ndarray | None = None
    ) -> np.ndarray:
        if not count:
            return np.empty((self._sizes.sum(), 0))
        effects, noise = self._simulate(count)
        steps = ndtri((np.arange(count) + 0.5) / count)
        factors = np.exp([self._rng.permutation(steps) * doubt / 2 for doubt in self._doubts])
        effects *= self._deviations() * factors.repeat(self._sizes, axis=0)
        if of_segments is not None:
            is_segment = np.repeat([term.name == "segment" for term in self.terms], self._sizes)
            effects[is_segment] += of_segments[: is_segment.sum()]
        noise *= np.sqrt(weights * self.variances.noise)[:, None]
        return self._normal.solve(self._prior() @ effects + self._transposed @ noise)

    def _weigh(self, weights: np.ndarray) -> None:
        self.weights = weights
        # With equal weights some entries would cancel, and be missed in the first pattern.
        uneven = weights * np.random.default_rng(0).uniform(1, 1 + 1e-10, len(weights))
        self._gram = _upper(self._transposed @ _scaled(self.design, uneven))

    def _deviations(self) -> np.ndarray:
        variances = [self.variances.terms[term.name] for term in self.terms]
        return np.sqrt(np.repeat(variances, self._sizes))[:, None]

    def _prior(self) -> sparse.csr_array:
        return _scaled(self._unit_prior, self.variances.noise / self._deviations().ravel() ** 2)

    def _by_term(self, products: np.ndarray) -> np.ndarray:
        return np.add.reduceat(products, self._sizes.cumsum() - self._sizes)

    @cached_property
    def _prior_factors(self) -> tuple[sparse.csc_matrix, np.ndarray, np.ndarray]:
        return qdldl.Solver(self._unit_prior.tocsc()).factors()

    def _simulate(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Coefficients drawn from the prior at unit variances, and standard noise for the rows."""
        lower, diagonal, order = self._prior_factors
        white = self._rng.standard_normal((len(order), count)) / np.sqrt(diagonal)[:, None]
        effects = np.empty_like(white)
        effects[order] = spsolve_triangular(lower.T, white, lower=False, unit_diagonal=True)
        return effects, self._rng.standard_normal((self.design.shape[0], count))


def _upper(symmetric: sparse.csr_array) -> sparse.csc_array:
    """The upper triangle, sorted, as the solver takes it. This is far faster than triu."""
    row = np.repeat(np.arange(symmetric.shape[0], dtype=np.int32), np.diff(symmetric.indptr))
    kept = np.flatnonzero(symmetric.indices >= row)
    parts = symmetric.data[kept], symmetric.indices[kept], np.searchsorted(kept, symmetric.indptr)
    return sparse.csr_array(parts, shape=symmetric.shape).tocsc()


def _scaled(matrix: sparse.csr_array, by_row: np.ndarray) -> sparse.csr_array:
    data = matrix.data * np.repeat(by_row, np.diff(matrix.indptr))
    return sparse.csr_array((data, matrix.indices, matrix.indptr), shape=matrix.shape)
