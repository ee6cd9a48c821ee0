"""The small tables that searches and networks ask of a database, many at a time."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence

import numpy as np

from geoposs.errors import InputError
from geoposs.graphs.data.algebra import Kind, algebra_of
from geoposs.graphs.data.attributes import Domains, Scope
from geoposs.graphs.data.boxes import Boxes, pack
from geoposs.graphs.data.cells import Column
from geoposs.graphs.data.factor import Factor
from geoposs.graphs.limits import BATCH_CELLS, MAX_CELLS, check_cells

FEWER = "Use fewer attributes at a time, or merge some of their values."


class Projections:
    """One kind of distribution over all attributes, seen only through its projections.

    `boxes` carry the distribution (for possibilities, they are the closure), and `cases` are the
    data themselves, where there are any.
    """

    def __init__(
        self, domains: Domains, kind: Kind, boxes: Boxes, total: float, cases: Boxes | None
    ) -> None:
        self.algebra = algebra_of(kind)
        self.domains = domains
        self.names = list(domains)
        self.sizes = [len(domain) for domain in domains.values()]
        self.everything = tuple(range(len(domains)))
        self.kind = kind
        self.boxes = boxes
        self.total = total
        self.has_cases = cases is not None
        self._cases = cases

    @classmethod
    def of_joint(cls, joint: Factor) -> "Projections":
        """Treat each possible state as a precise tuple that weighs as much as its degree."""
        if not joint.attributes or not joint.values.any():
            raise InputError("The factor allows no state, so nothing can be learned from it.")
        states = np.nonzero(joint.values)
        columns = [
            Column(domain, [1 << value for value in range(len(domain))], codes)
            for domain, codes in zip(joint.domains.values(), states, strict=True)
        ]
        total = joint.values.sum() if joint.kind == "probabilistic" else 1.0
        return cls(joint.domains, joint.kind, pack(columns, joint.values[states]), total, None)

    @property
    def cases(self) -> Boxes:
        if self._cases is None or self.kind != "possibilistic":
            raise InputError(
                "The quality Q, which annealing and genetic search minimise, is defined for "
                "possibilistic networks on a table of cases. Give an ImpreciseTable and a "
                "possibilistic measure, or choose another search."
            )
        return self._cases

    def cells(self, scope: Scope) -> int:
        return math.prod([self.sizes[attribute] for attribute in scope])

    def named_sizes(self, scope: Scope | None = None) -> dict[Hashable, int]:
        return {self.names[i]: self.sizes[i] for i in (self.everything if scope is None else scope)}

    def table(self, scope: Scope) -> np.ndarray:
        """Return the projection onto `scope`, with an axis per attribute."""
        check_cells(self.named_sizes(scope), FEWER)
        table = self._stack([scope]).reshape([self.sizes[attribute] for attribute in scope])
        return table / self.total if self.kind == "probabilistic" else table

    def factor(self, scope: Scope, table: np.ndarray | None = None) -> Factor:
        domains = {self.names[i]: self.domains[self.names[i]] for i in scope}
        return Factor(self.table(scope) if table is None else table, domains, kind=self.kind)

    def score(
        self,
        scopes: Sequence[Scope],
        formula: Callable[[np.ndarray], np.ndarray],
        *,
        apart: int = 1,
    ) -> np.ndarray:
        """Apply `formula` to the projection onto each scope; the scopes are of equal length.

        The first `apart` attributes keep an axis each and the others share one. Tables of one
        shape are scored together, which spares most of NumPy's overhead on small arrays.
        """
        scores = np.empty(len(scopes))
        if not scopes:
            return scores
        attributes = np.array(scopes)
        sizes = np.array(self.sizes, float)[attributes]
        cells = sizes.prod(axis=1)
        if cells.max() > MAX_CELLS:
            check_cells(self.named_sizes(scopes[cells.argmax()]), FEWER)
        shapes = np.column_stack([sizes[:, :apart], sizes[:, apart:].prod(axis=1)]).astype(int)
        by_shape = defaultdict(list)
        for position, shape in enumerate(shapes.tolist()):
            by_shape[tuple(shape)].append(position)
        for shape, members in by_shape.items():
            step = max(1, BATCH_CELLS // math.prod(shape))
            for start in range(0, len(members), step):
                batch = members[start : start + step]
                scores[batch] = formula(self._stack(attributes[batch]).reshape(-1, *shape))
        return scores

    def _stack(self, scopes: Sequence[Scope] | np.ndarray) -> np.ndarray:
        """Return flat tables of degrees or, for probabilities, of counts."""
        if self.kind == "probabilistic":
            return self.boxes.sums(scopes, spread=True)
        weights = self.boxes.maxima(scopes)
        if self.kind == "relational":
            return np.sign(weights)
        # Fractional weights, added in another order than the total, can exceed it by a rounding.
        return np.minimum(weights / self.total, 1.0)
