"""Taking location out of maps, and making placebo maps to compare them with."""

import numpy as np
import pandas as pd

from geoposs.market.field.bases import Constant, Lattice
from geoposs.market.field.solving import Problem, Variances
from geoposs.market.field.terms import Term

#: The placebos' ranges in metres, from maps as rough as a single street to maps of a whole city.
PLACEBO_METRES = (20, 100, 250, 600, 1500)
PLACEBOS_PER_RANGE = 80
_WAVES = 100
_STIFFENING = 100


class Surface:
    """A smooth surface, as flexible as the prices ask for, that can be removed from any map."""

    def __init__(
        self, xy: np.ndarray, price: np.ndarray, variance: np.ndarray, rng: np.random.Generator
    ) -> None:
        terms = [
            Term("level", "home", 1.0, [Constant()]),
            Term("district", "place", 0.2, [Lattice.covering(xy, 1000, 10_000)]),
            Term("neighbourhood", "place", 0.1, [Lattice.covering(xy, 200, 1000)]),
        ]
        rows, noise = pd.DataFrame(xy, columns=["x", "y"]), float(np.median(variance))
        self._problem = Problem(terms, rows, Variances({}, noise), noise / variance, rng)
        for _ in range(3):
            self._problem.learn(price, reweigh=False)
        self._root = np.sqrt(self._problem.weights)[:, None]

    def stiffen(self) -> None:
        """From now on remove only the broadest trends, so that smooth maps keep some variation."""
        found = self._problem.variances
        terms = {name: variance / _STIFFENING for name, variance in found.terms.items()}
        self._problem.assume(Variances(terms | {"level": 1.0}, found.noise))

    def removed(self, maps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """What is left of each column, weighted by precision, and what share of it that is."""
        centred = maps - np.average(maps, axis=0, weights=self._problem.weights)
        left = self._problem.unexplained(centred) / self._root
        whole = np.sum((centred * self._root) ** 2, axis=0)
        return left, np.sum(left**2, axis=0) / whole.clip(1e-300)


def placebo_maps(xy: np.ndarray, metres: float, rng: np.random.Generator) -> np.ndarray:
    """Maps of pure noise that change over about `metres`: sums of waves with random amplitudes."""
    phases = ((xy - xy.mean(axis=0)) @ rng.normal(0, 1 / metres, (2, _WAVES))).astype(np.float32)
    waves = np.hstack([np.cos(phases), np.sin(phases)])
    return waves @ rng.standard_normal((2 * _WAVES, PLACEBOS_PER_RANGE), np.float32)
