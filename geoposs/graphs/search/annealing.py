"""Simulated annealing over graphs with hypertree structure (Borgelt and Kruse)."""

import math
import random
from dataclasses import dataclass

import numpy as np

from geoposs.errors import InputError
from geoposs.graphs.inference.structure import Structure
from geoposs.graphs.limits import check_at_least
from geoposs.graphs.search.hypertree import HypertreeSearch
from geoposs.graphs.search.problem import Problem


@dataclass(frozen=True, kw_only=True)
class Annealing(HypertreeSearch):
    """Minimise the quality Q, plus a penalty on size, by rebuilding a few cliques at a time.

    A worse graph is accepted with probability exp(-worsening / (T * largest change so far)),
    where T falls geometrically. The best graph seen is returned. No measure is used.

    Parameters
    ----------
    penalty
        Added to Q for each parameter; 0 gives the search without a size penalty.
    max_clique
        The largest number of attributes in a clique.
    variant
        Which Q: "min", "avg" or "max". The last two revisit every imprecise case at every
        step, and are much slower.
    steps
        The number of graphs to try.
    temperatures
        T at the first step and at the last.
    share
        The largest share of the cliques that one step drops.
    seed
        It sets the random steps.

    Examples
    --------
    >>> import pandas as pd
    >>> from geoposs import graphs
    >>> flats = pd.DataFrame({"era": list("oooonn"), "lift": list("nnnyyy")})
    >>> graphs.learn(flats, search=graphs.Annealing(steps=50)).edges
    [('era', 'lift')]
    """

    steps: int = 5000
    temperatures: tuple[float, float] = (0.02, 0.0002)

    def _run(self, problem: Problem) -> Structure:
        check_at_least("steps", self.steps, 0)
        if not min(self.temperatures) > 0:
            raise InputError(f"Both temperatures must be positive; got {self.temperatures!r}.")
        self._check_options(problem)
        rng = random.Random(self.seed)
        cost, rebuild = self._cost(problem), self._builder(problem, rng)
        best = current = rebuild([])
        best_cost = current_cost = cost(current)
        largest_change = 0.0
        for temperature in np.geomspace(*self.temperatures, self.steps).tolist():
            candidate = rebuild(self._thinned(current, rng))
            candidate_cost = cost(candidate)
            change = candidate_cost - current_cost
            largest_change = max(largest_change, abs(change))
            if change <= 0 or rng.random() < math.exp(-change / (temperature * largest_change)):
                current, current_cost = candidate, candidate_cost
            if current_cost < best_cost:
                best, best_cost = current, current_cost
        return Structure(best)
