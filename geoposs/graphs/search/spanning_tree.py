"""The tree whose edges score highest."""

from dataclasses import dataclass

import numpy as np
from networkx.utils import UnionFind

from geoposs.errors import InputError
from geoposs.graphs.inference.structure import Structure
from geoposs.graphs.search.problem import Problem, Search


@dataclass(frozen=True, kw_only=True)
class SpanningTree(Search):
    """Score all pairs and keep the best tree (Kruskal); with "info_gain" this is Chow-Liu.

    An asymmetric measure is averaged over both directions. Ties go to the earlier columns.

    Parameters
    ----------
    threshold
        Keep only edges that score better than this, which can leave a forest.

    Examples
    --------
    >>> import pandas as pd
    >>> from geoposs import graphs
    >>> flats = pd.DataFrame({"era": list("oonn"), "lift": list("nnyy"), "view": list("abab")})
    >>> graphs.learn(flats, search=graphs.SpanningTree(threshold=0)).edges
    [('era', 'lift')]
    """

    threshold: float | None = None

    def _run(self, problem: Problem) -> Structure:
        components = UnionFind(range(problem.count))
        edges = sorted(problem.required)
        for first, second in edges:
            if components[first] == components[second]:
                raise InputError(
                    f"The required edge between {problem.named((first, second))} closes a cycle, "
                    "which a tree cannot hold. Drop it, or choose another search."
                )
            components.union(first, second)

        pairs = problem.free_pairs()
        strengths = problem.strengths(pairs, directed=False)
        least = -np.inf if self.threshold is None else problem.measure.sign * self.threshold
        for best in np.argsort(-strengths, kind="stable").tolist():
            if len(edges) == problem.count - 1 or strengths[best] <= least:
                break
            first, second = pairs[best]
            if components[first] != components[second]:
                components.union(first, second)
                edges.append((first, second))
        return Structure.of(problem.count, edges)
