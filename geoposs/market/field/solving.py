"""Fitting one patch of the field: its coefficients, their errors, and how much each term varies."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
import qdldl
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg, spsolve_triangular

from geoposs.market.field.terms import Term, design

# A price further off than this many deviations counts less, and a wild one hardly at all.
_ORDINARY = 2.0
# What is left of a normal sample's variance once it is weighted so.
_KEPT_VARIANCE = 0.9
# Each term's usual variance counts for this many observed effects, which steadies small towns.
_PULL = 2.0
_SIMULATED_MARKETS = 4
_LONGEST_STRIDE = 2.5
# Exact prices would otherwise drive the noise to zero, and the equations to singularity.
_LEAST_NOISE = 0.005**2


@dataclass(frozen=True)
class Variances:
    """Of each term, by name, and of one observation of weight 1."""

    terms: dict[str, float]
    noise: float


class Normal:
    """The factorised normal equations, which can be solved for any number of right-hand sides."""

    def __init__(self) -> None:
        self._pattern = np.empty(0, int)

    def factorise(self, upper: sparse.csc_array) -> None:
        # Ordering the unknowns costs as much as factorising, so it is kept while it can be.
        if np.array_equal(upper.indices, self._pattern):
            self._solver.update(upper, upper=True)
        else:
            self._solver: qdldl.Solver = qdldl.Solver(upper, upper=True)
            self._pattern = upper.indices

    def solve(self, sides: np.ndarray) -> np.ndarray:
        if sides.ndim == 1:
            return self._solver.solve(sides)
        return np.column_stack([self._solver.solve(side) for side in sides.T])


class Problem:
    """The regression of some observations on `terms`, at the current weights and variances."""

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
        self._normal = Normal()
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

        A term's degrees of freedom are read off fits to markets simulated from the prior.
        """
        coefficients = self.solve(observed)
        effects, noise = self._simulated
        markets = self.design @ (effects * self._deviations()) + noise * self._noise_deviations()
        current = np.array([self.variances.terms[term.name] for term in self.terms])
        fitted = self.solve(markets)
        freedom = self._roughness(fitted).mean(axis=1) / current
        usual = np.array([term.usual**2 for term in self.terms])
        learned = (self._roughness(coefficients) + _PULL * usual) / (freedom + _PULL)
        # The update crawls for a term that each sale says little about, so its step is lengthened.
        kept = self._roughness(fitted, self.solve(self.design @ fitted)).mean(axis=1) / current
        stride = ((freedom + _PULL) / (kept.clip(0) + _PULL)).clip(1, _LONGEST_STRIDE)
        learned *= (learned / current).clip(0.5, 2) ** (stride - 1)

        left = 1 - min(freedom.sum() / len(observed), 0.8)
        squares = (observed - self.design @ coefficients) ** 2 / left
        kept_share = 1 if self.weights.min() == 1 else _KEPT_VARIANCE
        variance = max(float(np.mean(self.weights * squares)) / kept_share, _LEAST_NOISE)
        names = [term.name for term in self.terms]
        if reweigh:
            self._weigh(1 / np.maximum(squares / variance / _ORDINARY**2, 1))
        self.assume(Variances(dict(zip(names, learned.tolist(), strict=True)), variance))

    def assume(self, variances: Variances) -> None:
        self.variances = variances
        self._normal.factorise(self._gram + _upper(self._prior()))

    def errors(self, count: int) -> np.ndarray:
        """Draws of the coefficients' error: what fitting a simulated market gets wrong."""
        return self._errors(self.weights, count)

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

    def refit_without(
        self, hidden: np.ndarray, observed: np.ndarray, draws: int = 0
    ) -> tuple[np.ndarray, np.ndarray]:
        """The coefficients and their errors without any `hidden` rows. This ends the problem's use.

        Only further calls of this method may follow, since it takes over the factorisation.
        """
        part, weights = self.design[hidden], self.weights * ~hidden
        # Hidden rows keep a trace of weight, so that the matrix keeps its pattern.
        removed = part.T.tocsr() @ _scaled(part, self.weights[hidden] * (1 - 1e-9))
        self._normal.factorise(self._gram - _upper(removed) + _upper(self._prior()))
        coefficients = self._normal.solve(self._transposed @ (weights * observed))
        return coefficients, self._errors(weights, draws)

    def _errors(self, weights: np.ndarray, count: int) -> np.ndarray:
        if not count:
            return np.empty((self._sizes.sum(), 0))
        effects, noise = self._simulate(count)
        pulls = self._prior() @ (effects * self._deviations())
        noise *= np.sqrt(weights * self.variances.noise)[:, None]
        return self._normal.solve(pulls + self._transposed @ noise)

    def _weigh(self, weights: np.ndarray) -> None:
        self.weights = weights
        self._gram = _upper(self._transposed @ _scaled(self.design, weights))

    def _deviations(self) -> np.ndarray:
        variances = [self.variances.terms[term.name] for term in self.terms]
        return np.sqrt(np.repeat(variances, self._sizes))[:, None]

    def _noise_deviations(self) -> np.ndarray:
        return np.sqrt(self.variances.noise / self.weights)[:, None]

    def _prior(self) -> sparse.csr_array:
        return _scaled(self._unit_prior, self.variances.noise / self._deviations().ravel() ** 2)

    def _roughness(self, coefficients: np.ndarray, others: np.ndarray | None = None) -> np.ndarray:
        """Each term's prior quadratic form."""
        products = (coefficients if others is None else others) * (self._unit_prior @ coefficients)
        return np.add.reduceat(products, self._sizes.cumsum() - self._sizes)

    @cached_property
    def _simulated(self) -> tuple[np.ndarray, np.ndarray]:
        """The same draws serve every round, so that the rounds settle."""
        return self._simulate(_SIMULATED_MARKETS)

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
