"""Genetic search over graphs with hypertree structure."""

import random
from dataclasses import dataclass

from geoposs.graphs.inference.structure import Structure
from geoposs.graphs.limits import check_at_least
from geoposs.graphs.search.hypertree import Cliques, HypertreeSearch
from geoposs.graphs.search.problem import Problem


@dataclass(frozen=True, kw_only=True)
class Genetic(HypertreeSearch):
    """Minimise the quality Q, plus a penalty on size, by breeding a population of graphs.

    Each parent is the better of two graphs drawn at random. A child inherits the cliques that
    its parents share and as many of their others as fit together, and then has a few replaced by
    random ones. The best distinct graphs among parents and children survive. No measure is used.

    Parameters
    ----------
    population
        The number of graphs that survive a generation, and the number of children that they get.
    generations
        How often to breed.
    penalty, max_clique, variant, share, seed
        As for `Annealing`.

    Examples
    --------
    >>> import pandas as pd
    >>> from geoposs import graphs
    >>> flats = pd.DataFrame({"era": list("oooonn"), "lift": list("nnnyyy")})
    >>> graphs.learn(flats, search=graphs.Genetic(generations=5)).edges
    [('era', 'lift')]
    """

    population: int = 20
    generations: int = 250

    def _run(self, problem: Problem) -> Structure:
        check_at_least("population", self.population, 2)
        check_at_least("generations", self.generations, 0)
        self._check_options(problem)
        rng = random.Random(self.seed)
        cost, rebuild = self._cost(problem), self._builder(problem, rng)

        def fittest(graphs: list[Cliques]) -> list[Cliques]:
            return sorted(dict.fromkeys(graphs), key=cost)[: self.population]

        def child(ranked: list[Cliques]) -> Cliques:
            mother, father = (ranked[min(rng.choices(range(len(ranked)), k=2))] for _ in range(2))
            shared, others = sorted({*mother} & {*father}), sorted({*mother} ^ {*father})
            crossed = rebuild(shared + rng.sample(others, len(others)))
            return rebuild(self._thinned(crossed, rng))

        ranked = fittest([rebuild([]) for _ in range(self.population)])
        for _ in range(self.generations):
            ranked = fittest(ranked + [child(ranked) for _ in range(self.population)])
        return Structure(ranked[0])
