"""The field as a linear mixed model, y = X b + e, solved as one sparse least-squares problem.

Term k has the prior R_k b_k ~ N(0, θ_k I). Its rows R_k are stacked under those of the sales, as
observations of zero with the weight 1 / θ_k. The normal matrix is then the posterior precision.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from geoposs.cholesky import Factor, Fronts, dissect, factorise
from geoposs.market.field.terms import DISTRICT_METRES, ROLES, Term, design

# The solver cuts the map along the lines of the coarsest lattice.
_UNIT_METRES = 2 * DISTRICT_METRES
# A new factor and its selected inverse cost about as much as so many solves.
_MOST_SOLVES, _SOLVES_AT_ONCE = 600, 64


@dataclass(frozen=True)
class Variances:
    """Of each term, by name, and of the noise of an ordinary sale."""

    terms: dict[str, float]
    noise: float


@dataclass(frozen=True)
class Regression:
    """The `design` X and the block-diagonal `root` R, which is square.

    `points` says where each row of the two lies, in the solver's units.
    """

    terms: list[Term]
    design: sparse.csr_array
    root: sparse.csr_array
    points: np.ndarray
    fronts: Fronts

    @classmethod
    def of(cls, terms: list[Term], sales: pd.DataFrame) -> "Regression":
        matrix = design(terms, sales)
        root = sparse.block_diag([term.root() for term in terms], format="csr")
        points = np.vstack([sales[["x", "y"]].to_numpy(), *(term.points() for term in terms)])
        stacked, points = sparse.vstack([matrix, root], format="csr"), points / _UNIT_METRES
        return cls(terms, matrix, root, points, dissect(stacked, points))

    @cached_property
    def term_of(self) -> np.ndarray:
        """The term of each coefficient, and so of each row of the root."""
        return np.repeat(np.arange(len(self.terms)), list(map(len, self.terms)))

    @cached_property
    def roles(self) -> np.ndarray:
        """For each coefficient, a 1 in the column of its role."""
        return np.eye(len(ROLES))[[ROLES.index(term.role) for term in self.terms]][self.term_of]

    def by_term(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.term_of, values, len(self.terms))

    def posterior(self, precision: np.ndarray, variances: np.ndarray) -> "Posterior":
        """Given the precision of each sale's noise, and the variance of each term."""
        factor = factorise(self.fronts, np.append(precision, 1 / variances[self.term_of]))
        return Posterior(self, precision, variances, factor)


@dataclass(frozen=True)
class Posterior:
    regression: Regression
    precision: np.ndarray
    variances: np.ndarray
    factor: Factor

    def mean(self, observed: np.ndarray) -> np.ndarray:
        """The coefficients that fit `observed`, or each of its columns."""
        return self.factor.solve(self.regression.design.T @ (self.precision * observed.T).T)

    @cached_property
    def leverage(self) -> np.ndarray:
        """Each sale's weight in its own estimate."""
        return self._leverages[: len(self.precision)].sum(axis=1).clip(0, 1 - 1e-9)

    @cached_property
    def freedom(self) -> np.ndarray:
        """Each term's effective degrees of freedom: what the prior's rows leave to the sales."""
        of_prior = self._leverages[len(self.precision) :].sum(axis=1)
        return self.regression.by_term(1 - of_prior).clip(0)

    def left_out_parts(self, coefficients: np.ndarray, errors: np.ndarray) -> np.ndarray:
        """The part of each role in each sale's estimate, had that sale been left out.

        Leaving out sale i moves the coefficients by A⁻¹ x_i w_i times its left-out error.
        """
        regression, is_role = self.regression, self.regression.roles
        own = self._leverages[: len(errors)] * errors[:, None]
        # An address with no other sale must add exactly 0, as it does for an unsold home. The
        # rounding error grows with the sale's own error, and the ranges' trees would learn that.
        return (regression.design @ (coefficients[:, None] * is_role) - own).round(9)

    def covariance(self, sales: np.ndarray, pattern: sparse.csr_array) -> sparse.csr_array:
        """x' A⁻¹ for the row x of each of some sales, where that row of `pattern` has entries.

        The pattern must hold the entries of x.
        """
        regression, found = self.regression, pattern.sorted_indices().astype(float)
        of_entry = np.arange(len(sales)).repeat(np.diff(found.indptr))
        distinct, which = np.unique(sales, return_inverse=True)
        if len(distinct) <= _MOST_SOLVES:
            batch, column = np.divmod(which[of_entry], _SOLVES_AT_ONCE)
            for number, start in enumerate(range(0, len(distinct), _SOLVES_AT_ONCE)):
                sides = regression.design[distinct[start : start + _SOLVES_AT_ONCE]].T.toarray()
                at = batch == number
                found.data[at] = self.factor.solve(sides)[found.indices[at], column[at]]
            return found
        # Rows of weight zero change nothing, but the selected inverse covers their entries.
        found.data = regression.design.sorted_indices()[sales[of_entry], found.indices]
        stacked = sparse.vstack([regression.design, regression.root, found], format="csr")
        fronts = dissect(stacked, np.vstack([regression.points, regression.points[sales]]))
        prior = 1 / self.variances[regression.term_of]
        factor = factorise(fronts, np.concatenate([self.precision, prior, np.zeros(len(sales))]))
        return factor.selected()[len(regression.points) :].sorted_indices()

    def errors(self, count: int, widening: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Draws of the coefficients' error, by perturbing every row (Papandreou and Yuille, 2010).

        `widening` multiplies the variance of each term, and last that of the noise, in the market
        that is drawn. Random signs estimate a variance better than normal numbers do.
        """
        regression = self.regression
        noise, effects = (
            2 * rng.integers(2, size=(rows, count), dtype=np.int8) - 1
            for rows in regression.design.shape
        )
        noise = np.sqrt(widening[-1] * self.precision, dtype=np.float32)[:, None] * noise
        effects = effects * np.sqrt(widening[:-1] / self.variances)[regression.term_of, None]
        pulls = regression.design.astype(np.float32).T @ noise + regression.root.T @ effects
        return self.factor.solve(pulls)

    @cached_property
    def _leverages(self) -> np.ndarray:
        """Of the sales' rows and then the prior's, by role."""
        return self.factor.leverage(self.regression.roles)
