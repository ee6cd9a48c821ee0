"""Simulated annealing over graphs with hypertree structure (Borgelt and Kruse)."""

import math
import random
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, reduce

import numpy as np

from geoposs.errors import InputError
from geoposs.graphs.data.attributes import Scope
from geoposs.graphs.inference import quality
from geoposs.graphs.inference.structure import Structure, edges_within, join, triangulate
from geoposs.graphs.limits import MAX_CELLS, check_among, check_at_least, check_cells
from geoposs.graphs.search.hypertree import Hypertree
from geoposs.graphs.search.problem import DECIMALS, Problem, Search

Cliques = tuple[Scope, ...]


@dataclass(frozen=True, kw_only=True)
class Annealing(Search):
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
    """

    penalty: float = 0.0
    max_clique: int = 3
    variant: str = "min"
    steps: int = 5000
    temperatures: tuple[float, float] = (0.02, 0.0002)
    share: float = 0.25
    seed: int = 0

    def _run(self, problem: Problem) -> Structure:
        self._check_options(problem)
        rng = random.Random(self.seed)
        cost, rebuild = self._cost(problem), self._builder(problem, rng)
        best = current = rebuild([])
        best_cost = current_cost = cost(current)
        largest_change = 0.0
        for temperature in np.geomspace(*self.temperatures, self.steps).tolist():
            dropped = rng.randint(1, math.ceil(self.share * len(current)))
            candidate = rebuild(rng.sample(current, len(current) - dropped))
            candidate_cost = cost(candidate)
            change = candidate_cost - current_cost
            largest_change = max(largest_change, abs(change))
            if change <= 0 or rng.random() < math.exp(-change / (temperature * largest_change)):
                current, current_cost = candidate, candidate_cost
            if current_cost < best_cost:
                best, best_cost = current, current_cost
        return Structure(best)

    def _cost(self, problem: Problem) -> Callable[[Cliques], float]:
        source, cases = problem.source, problem.source.cases
        sizes = source.named_sizes()
        # Consecutive graphs share most of their cliques.
        table = lru_cache(4 * problem.count)(source.table)

        @lru_cache(max(2 * problem.count, MAX_CELLS // len(cases)))
        def smallest(clique: Scope) -> np.ndarray:
            return cases.smallest_cells(clique, source.table(clique))

        @lru_cache(1000)
        def cost(cliques: Cliques) -> float:
            if self.variant == "min":
                fit = cases.weights @ reduce(np.minimum, map(smallest, cliques))
            else:
                tables = [(clique, table(clique)) for clique in cliques]
                fit = quality.quality(cases, tables, sizes, self.variant)
            return round(float(fit) + self.penalty * sum(map(source.cells, cliques)), DECIMALS)

        return cost

    def _builder(self, problem: Problem, rng: random.Random) -> Callable[[list[Scope]], Cliques]:
        pairs = [*problem.required, *problem.free_pairs()]
        allowed = {*pairs, *((second, first) for first, second in pairs)}
        required = self._required_cliques(problem)

        def rebuild(kept: list[Scope]) -> Cliques:
            tree = Hypertree(problem.count, kept)
            # One clique comes before the required ones, so that it may swallow some of them.
            tree.add_random(allowed, self.max_clique, rng)
            for clique in required:
                tree.add(clique)
            if not all(tree.links(*edge) for edge in problem.required):
                tree = Hypertree(problem.count, required + kept)
            while tree.add_random(allowed, self.max_clique, rng):
                pass
            return tree.cliques()

        return rebuild

    def _required_cliques(self, problem: Problem) -> list[Scope]:
        """Cover the required edges with cliques, in an order that the rules accept."""
        cliques = triangulate(problem.required, problem.source.sizes)
        for clique in cliques:
            if len(clique) > self.max_clique or problem.forbidden & {*edges_within([clique])}:
                raise InputError(
                    f"The required edges put {problem.named(clique)} into one clique, which "
                    "max_clique or a forbidden edge rules out. Relax one of the three."
                )
        ordered = [cliques[0], *(cliques[new] for new, _ in join(cliques))]
        return [clique for clique in ordered if len(clique) > 1]

    def _check_options(self, problem: Problem) -> None:
        check_among("variant of Q", self.variant, quality.VARIANTS)
        check_at_least("penalty", self.penalty, 0)
        check_at_least("max_clique", self.max_clique, 2)
        check_at_least("steps", self.steps, 0)
        if not (0 < self.share <= 1 and min(self.temperatures) > 0):
            raise InputError("share must lie in (0, 1], and both temperatures must be positive.")
        by_size = sorted(range(problem.count), key=problem.source.sizes.__getitem__, reverse=True)
        largest = problem.source.named_sizes(tuple(by_size[: self.max_clique]))
        check_cells(largest, "Lower max_clique, or merge some of their values.")
