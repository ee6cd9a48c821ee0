"""The variances of the terms and of the noise, by restricted maximum likelihood.

Each step is Newton's on their logarithms, with the average information (Gilmour, Thompson and
Cullis, 1995) and exact traces. The sales' robust weights settle in the same steps.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from geoposs.market.field.likelihood import KEPT_VARIANCE, Observed, as_gaussian, robust_weights
from geoposs.market.field.regression import Posterior, Regression, Variances

# Each term's usual variance counts for this many observed effects (an inverse gamma prior).
_PRIOR_FREEDOM = 1.0
_USUAL_NOISE = 0.12**2
# The precision that is added to the log variances of all terms but those of place. Between cities
# they vary by about 0.8, which is less than the inverse gamma prior allows.
_MORE_ALIKE = 1.0
# Exact prices would otherwise drive the noise to zero, and the equations to singularity.
_LEAST_NOISE = 0.005**2
# The fit has settled when a step would gain less log likelihood than this, in all or for each
# sale, and the weights move by less than this on average.
_LEAST_GAIN, _LEAST_GAIN_PER_SALE, _LEAST_MOVE = 0.02, 1e-4, 0.003
_MOST_STEPS, _ROUGH_STEPS = 30, 2
# The longest step in a log variance. The first ones overshoot, since all terms move at once. A term
# that still rises steeply after them, such as a curve with a jump, may rise by more.
_LONGEST_STEP, _LONGEST_LATE_RISE = 2.0, 5.0


@dataclass(frozen=True)
class Estimate:
    """What a fit has reached, and another can start from. `seen` has no censored price."""

    variances: Variances
    weights: np.ndarray
    seen: Observed


@dataclass(frozen=True)
class Solution:
    """`errors` and `error_variance` are those of each sale's estimate from all the others.

    `information` is the precision of the logarithms of the terms' variances, and then the noise's.
    """

    estimate: Estimate
    posterior: Posterior
    coefficients: np.ndarray
    errors: np.ndarray
    error_variance: np.ndarray
    information: np.ndarray

    @property
    def widening(self) -> np.ndarray:
        """The mean of each true variance over the fitted one, if its logarithm errs normally.

        Those of place also share a scale that is known from n degrees of freedom, so they are
        widened by the variance of Student's t, n / (n - 2).
        """
        is_place = np.array([term.role == "place" for term in self.posterior.regression.terms])
        freedom, is_place = max(self.posterior.freedom @ is_place, 4), np.append(is_place, False)
        covariance = np.linalg.inv(self.information + np.diag(_MORE_ALIKE * ~is_place))
        return np.exp(np.diag(covariance) / 2) * np.where(is_place, freedom / (freedom - 2), 1)


def solved(
    regression: Regression, observed: Observed, start: Estimate, *, is_rough: bool = False
) -> Solution:
    """Step from `start` until the variances and the weights settle, or only a few times.

    A rough solution's `estimate` is one step further on, for another fit to start from.
    """
    names, estimate = [term.name for term in regression.terms], start
    enough = max(_LEAST_GAIN, _LEAST_GAIN_PER_SALE * len(observed.price))
    for number in range(_ROUGH_STEPS if is_rough else _MOST_STEPS):
        solution = None  # so that two factors are never held together
        solution, gradient = _solved_at(regression, estimate)
        step = np.linalg.solve(solution.information, gradient)
        now = np.append(solution.posterior.variances, estimate.variances.noise)
        rise = _LONGEST_STEP if number < _ROUGH_STEPS else _LONGEST_LATE_RISE
        *terms, noise = (now * np.exp(step.clip(-_LONGEST_STEP, rise))).tolist()
        noise = max(noise, _LEAST_NOISE)
        mean, of_fit = estimate.seen.price - solution.errors, solution.error_variance
        seen = as_gaussian(observed, mean, of_fit + noise + observed.added)
        weights = robust_weights(seen.price - mean, of_fit, noise + seen.added)

        before, after = (
            each * noise / (noise + added)
            for each, added in ((estimate.weights, estimate.seen.added), (weights, seen.added))
        )
        if step @ gradient / 2 < enough and np.abs(after - before).mean() < _LEAST_MOVE:
            break
        estimate = Estimate(Variances(dict(zip(names, terms, strict=True)), noise), weights, seen)
    assert solution is not None
    return replace(solution, estimate=estimate) if is_rough else solution


def posterior_at(regression: Regression, estimate: Estimate) -> Posterior:
    known, precision = estimate.variances, estimate.weights
    variances = np.array([known.terms.get(term.name, term.usual**2) for term in regression.terms])
    return regression.posterior(precision / (known.noise + estimate.seen.added), variances)


def _solved_at(regression: Regression, estimate: Estimate) -> tuple[Solution, np.ndarray]:
    """The fit at these variances, and the gradient to step along."""
    terms, noise, seen = regression.terms, estimate.variances.noise, estimate.seen
    usual = np.array([term.usual**2 for term in terms])
    posterior = posterior_at(regression, estimate)
    variances = posterior.variances
    coefficients, precision = posterior.mean(seen.price), posterior.precision
    residuals, kept = seen.price - regression.design @ coefficients, 1 - posterior.leverage

    # The terms of place share a scale: their usual variances are multiplied by a shrunk geometric
    # mean of fitted over usual, weighted by their degrees of freedom.
    is_place = np.array([term.role == "place" for term in terms])
    say = is_place * posterior.freedom / (posterior.freedom + _PRIOR_FREEDOM)
    usual = usual * np.exp(is_place * (say @ np.log(variances / usual)) / (say.sum() + 1))

    # The likelihood is highest where each sum of standardised squares equals its freedom.
    whitened = regression.root @ coefficients / np.sqrt(variances)[regression.term_of]
    roughness, prior = regression.by_term(whitened**2), _PRIOR_FREEDOM * usual / variances
    is_noise = noise / (noise + seen.added)
    of_noise = is_noise @ (precision * residuals**2) / KEPT_VARIANCE
    freedom = np.append(posterior.freedom, is_noise @ kept) + _PRIOR_FREEDOM
    squares = np.append(roughness + prior, of_noise + _PRIOR_FREEDOM * min(_USUAL_NOISE / noise, 9))
    if noise <= _LEAST_NOISE:
        squares[-1] = max(squares[-1], freedom[-1])

    # With u_k = X_k b_k, the average information is u_k' P u_l / 2 = b_k' (Λ - Λ A⁻¹ Λ) b_l / 2,
    # where Λ is the prior's precision. The noise's row follows from y = Σ u_k + e.
    pull = regression.root.T @ (whitened / np.sqrt(variances)[regression.term_of])
    by_term = sparse.csr_array((pull, regression.term_of, np.arange(len(pull) + 1)))
    pulls = posterior.factor.whitened(by_term)
    among = np.diag(roughness) - pulls.T @ pulls
    beside = roughness - among.sum(axis=1)
    alone = precision @ residuals**2 - beside.sum()
    information = np.block([[among, beside[:, None]], [beside, alone]])
    information += np.diag(np.append(np.maximum(prior, _PRIOR_FREEDOM), _PRIOR_FREEDOM))

    # Near the optimum this is the gradient, squares - freedom. Far from it, it makes the step
    # MacKay's (1992) for a term that the sales determine alone.
    gradient = squares * np.log(squares / freedom)
    variance = posterior.leverage / precision / kept
    named = Variances(dict(zip([t.name for t in terms], variances.tolist(), strict=True)), noise)
    estimate = Estimate(named, estimate.weights, seen)
    solution = Solution(
        estimate, posterior, coefficients, residuals / kept, variance, information / 2
    )
    return solution, gradient / 2
