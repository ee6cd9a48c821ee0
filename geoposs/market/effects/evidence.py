"""The likelihood of each metric's curve, with location removed and other metrics held fixed."""

from collections.abc import Collection, Mapping

import numpy as np
from scipy.special import ndtr

from geoposs.market.effects.curves import RISK
from geoposs.market.effects.shapes import Axis, learned_prior

# The p-value to enter in forward selection. It is loose, since one driver can mask another.
_PROBATION = 0.005
_MOST_SUPPORTED = 24
# How much segments that lack a metric may differ from the others, in log price.
UNKNOWN_SPREAD = 0.3


class Evidence:
    """`maps` (metric, knot, segment) and `price` are what `Location.removed` leaves.

    `widening` (metric, shape) multiplies the variance of each test. A metric with a sign in
    `signs` is tested in that direction alone. `tries` is the number of metrics that the threshold
    allows for, if these are only some of them.
    """

    def __init__(
        self,
        axes: list[Axis],
        maps: np.ndarray,
        price: np.ndarray,
        signs: np.ndarray,
        widening: np.ndarray,
        tries: int | None = None,
    ) -> None:
        self.axes, self.maps, self.price = axes, maps, price
        self.signs, self.widening = signs, widening
        self.shapes = np.array([axis.shapes for axis in axes])
        self.chances, self._size = axes[0].chances, maps.shape[1]
        self.information = (maps @ maps.transpose(0, 2, 1)).astype(float)
        self._score = (maps @ price).astype(float)
        # The Bonferroni threshold. A looser one admits correlates of drivers, which refits drop.
        self.tries = tries or len(axes)
        self.threshold = RISK / self.tries
        self._crossed: dict[int, np.ndarray] = {}

    def supported(self, barred: Collection[int] = ()) -> dict[int, np.ndarray]:
        """Forward selection of the metrics, followed by backward elimination.

        Each comes with the root of its curve's prior.
        """
        held: dict[int, np.ndarray] = {}
        while len(held) < _MOST_SUPPORTED:
            likelihood = self.beside(held)
            z = self.z(*likelihood)
            passes = self.p_values(z) <= max(self.threshold, _PROBATION)
            passes[[*held, *barred]] = False
            if not passes.any():
                break
            # Ranked by z² without the placebos' widening, which is too noisy to choose by.
            best = int(np.argmax(passes * np.max(z**2 * self.widening, axis=1)))
            held[best] = self.prior(best, *(part[best] for part in likelihood))
        while held:
            likelihood = self.beside(held)
            p = self.p_values(self.z(*likelihood))
            held = {at: self.prior(at, *(part[at] for part in likelihood)) for at in held}
            if p[worst := max(held, key=p.__getitem__)] <= self.threshold:
                break
            del held[worst]
        return dict(sorted(held.items()))

    def beside(self, held: Mapping[int, np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        """Each metric's information and score, with the curves of the other `held` ones unknown."""
        information, score = self.information.copy(), self._score.copy()
        if held:
            crossed, precision, pull = self._joint(held)
            covariance = np.linalg.inv(precision)
            carried = crossed @ covariance
            information -= carried @ crossed.transpose(0, 2, 1)
            score -= carried @ pull
            for place, at in enumerate(held):  # a metric is not held against itself
                own = slice(place * self._size, (place + 1) * self._size)
                back = np.linalg.solve(covariance[own, own], carried[at, :, own].T).T
                information[at] += back @ carried[at, :, own].T
                score[at] += back @ covariance[own] @ pull
        # A curve's level only sets the segments that have the metric against those that lack it.
        level = information.sum(axis=2)
        share = level / (level.sum(axis=1, keepdims=True).clip(0) + UNKNOWN_SPREAD**-2)
        information -= share[:, :, None] * level[:, None]
        return information, score - share * score.sum(axis=1, keepdims=True)

    def of_ranks(
        self, metrics: list[int], held: Mapping[int, np.ndarray]
    ) -> tuple[np.ndarray, np.ndarray]:
        """The joint information and score of straight effects of the ranks of these `metrics`."""
        level = self.information[metrics].sum(axis=2)
        level /= level.sum(axis=1, keepdims=True).clip(0) + UNKNOWN_SPREAD**-2
        ranks = self.shapes[metrics, 0]
        ranks = (ranks - np.sum(ranks * level, axis=1, keepdims=True))[:, None]
        maps = (ranks.astype(np.float32) @ self.maps[metrics])[:, 0].astype(float)
        information, score = maps @ maps.T, maps @ self.price
        if held:
            crossed, precision, pull = self._joint(held)
            shared = (ranks @ crossed[metrics])[:, 0]
            carried = np.linalg.solve(precision, shared.T).T
            information, score = information - carried @ shared.T, score - carried @ pull
        return information, score

    def slopes(self, information: np.ndarray, score: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The size of each metric's effect if it had each shape, and that estimate's precision."""
        known, whole = (
            np.sum(self.shapes @ each * self.shapes, axis=2)
            for each in (information, self.information)
        )
        known = known.clip(0) + 1e-5 * whole + 1e-3  # a floor above the rounding error
        return (self.shapes @ score[:, :, None])[..., 0] / known, known / self.widening

    def z(self, information: np.ndarray, score: np.ndarray) -> np.ndarray:
        slope, precision = self.slopes(information, score)
        z, sign = slope * np.sqrt(precision), self.signs[:, None]
        return np.where((sign == 0) | (self.axes[0].is_rising & (sign * z > 0)), z, 0)

    def p_values(self, z: np.ndarray) -> np.ndarray:
        return combined(2 * ndtr(-np.abs(z)), self.chances)

    def prior(self, at: int, information: np.ndarray, score: np.ndarray) -> np.ndarray:
        """The root of the covariance that suits this metric's curve."""
        widening = self.widening[at] @ self.chances
        covariance = learned_prior(self.axes[at], information / widening, score / widening)
        return np.linalg.cholesky(covariance + UNKNOWN_SPREAD**2 + 1e-9 * np.eye(self._size))

    def fitted(self, held: Mapping[int, np.ndarray]) -> dict[int, tuple[np.ndarray, np.ndarray]]:
        """The heights of the `held` curves, fitted together, and their errors.

        Errors have a row for each knot, and a column for each independent source of error.
        """
        if not held:
            return {}
        _, precision, pull = self._joint(held)
        joint = np.linalg.inv(np.linalg.cholesky(precision)).T
        means, errors = np.split(joint @ (pull @ joint), len(held)), np.split(joint, len(held))
        return {
            at: (root @ mean, root @ error * np.sqrt(self.widening[at] @ self.chances))
            for (at, root), mean, error in zip(held.items(), means, errors, strict=True)
        }

    def fitted_singly(
        self, at: int, information: np.ndarray, score: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """As `fitted`, for a metric that is not held, from its part of `beside`."""
        return self.posterior(at, self.prior(at, information, score), information, score)

    def posterior(
        self, at: int, root: np.ndarray, information: np.ndarray, score: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """One curve's heights and errors, under a normal prior whose covariance has this `root`."""
        widening = self.widening[at] @ self.chances
        sizes, vectors = np.linalg.eigh(root.T @ information @ root / widening)
        errors = root @ vectors / np.sqrt(1 + sizes.clip(0))
        return errors @ (score / widening @ errors), errors

    def _joint(self, held: Mapping[int, np.ndarray]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For the held curves' standard coefficients: products with all maps, precision, score."""
        for at in set(held) - set(self._crossed):
            product = self.maps.reshape(-1, len(self.price)) @ self.maps[at].T
            self._crossed[at] = product.reshape(-1, self._size, self._size).astype(float)
        crossed = np.concatenate([self._crossed[at] @ root for at, root in held.items()], axis=2)
        gram = np.vstack([root.T @ crossed[at] for at, root in held.items()])
        gram = (gram + gram.T) / 2
        pull = np.concatenate([self._score[at] @ root for at, root in held.items()])
        return crossed, gram + np.diag(1 + 1e-5 * np.diag(gram)), pull


def combined(p: np.ndarray, chances: np.ndarray) -> np.ndarray:
    """One p-value from those of all shapes, by Liu and Xie's rule, which allows any dependence."""
    return np.arctan2(1, 1 / np.tan(np.pi * p.clip(1e-200, 0.9)) @ chances) / np.pi
