"""A table of degrees over a few attributes, and what can be done with one."""

import math
from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from geoposs.errors import InputError
from geoposs.graphs.data.algebra import Kind, algebra_of, aligned, nonspecificity
from geoposs.graphs.data.attributes import (
    Domains,
    Names,
    as_domains,
    as_names,
    sizes_of,
    value_index,
)
from geoposs.graphs.data.evidence import Evidence, read_evidence
from geoposs.graphs.limits import check_cells, listing


class Factor:
    """A relation, a probability table or a possibility distribution. It never changes.

    Parameters
    ----------
    values
        One axis per attribute, in the order of `domains`. Possibility degrees lie in [0, 1] and
        are never normalised; a relation holds 0 and 1; a probabilistic factor may hold counts.
    domains
        The values of each attribute.
    kind
        "possibilistic" (maximum and minimum), "probabilistic" (sum and product) or "relational".

    Examples
    --------
    >>> from geoposs import graphs
    >>> values = {"sky": ["blue", "grey"], "rain": [False, True]}
    >>> weather = graphs.Factor([[0.9, 0.1], [0.3, 0.6]], values)
    >>> weather.condition({"sky": "grey"}).project("rain").values
    array([0.3, 0.6])
    """

    def __init__(
        self,
        values: ArrayLike,
        domains: Mapping[Any, Iterable[Any]],
        *,
        kind: Kind = "possibilistic",
    ) -> None:
        self._algebra = algebra_of(kind)
        self.kind = kind
        self.domains = as_domains(domains)
        self.attributes = tuple(self.domains)
        self.values = np.array(values, dtype=float)
        self.values.flags.writeable = False
        self._check_values()

    def __repr__(self) -> str:
        return f"<Factor, {self.kind}, over {listing(self.attributes)}: {self.values.size:,} cells>"

    def to_series(self) -> pd.Series:
        """Return the degrees, indexed by value."""
        index = value_index(self.attributes, self.domains)
        return pd.Series(self.values.flatten(), index=index, name=DEGREE_NAMES[self.kind])

    def project(self, attributes: Names) -> "Factor":
        """Keep `attributes`, in that order, taking the maximum (or the sum) over the others."""
        kept = as_names(attributes, self.domains)
        dropped = tuple(i for i, name in enumerate(self.attributes) if name not in kept)
        table = self._algebra.project.reduce(self.values, axis=dropped)
        table = aligned(table, [name for name in self.attributes if name in kept], kept)
        return self._like(table, {name: self.domains[name] for name in kept})

    def extend(self, domains: Mapping[Any, Iterable[Any]]) -> "Factor":
        """Repeat the table along further attributes: its cylindrical extension.

        `domains` gives the values of each new attribute.
        """
        wider = shared_domains([self.domains, as_domains(domains)])
        sizes = sizes_of(wider, wider)
        check_cells(sizes, "Work on fewer attributes, or query a Network of the factors.")
        table = aligned(self.values, self.attributes, list(wider))
        return self._like(np.broadcast_to(table, tuple(sizes.values())), wider)

    def combine(self, other: "Factor") -> "Factor":
        """Return the minimum (or the product) of two factors, over the attributes of both.

        The second factor is `other`, and must be of the same kind.
        """
        if other.kind != self.kind:
            raise InputError(f"A {self.kind} factor cannot be combined with a {other.kind} one.")
        wide = self.extend(other.domains)
        tables = [(factor.attributes, factor.values) for factor in (wide, other)]
        return self._like(self._algebra.joint(tables, wide.attributes), wide.domains)

    def condition(self, evidence: Evidence) -> "Factor":
        """Zero the states that `evidence` excludes. Only probabilities are then rescaled."""
        table = self._given(evidence)
        return self._like(self._algebra.conditional(table, table.sum()), self.domains)

    def conditional(self, given: Names) -> "Factor":
        """Return the table of the other attributes given these; only probabilities change."""
        margin = self.project(given)
        divisor = aligned(margin.values, margin.attributes, self.attributes)
        return self._like(self._algebra.conditional(self.values, divisor), self.domains)

    def degree(self, event: Evidence) -> float:
        """Return the possibility (or probability) of an event, which is written like evidence."""
        return float(self._algebra.project.reduce(self._given(event), axis=None))

    def cut(self, alpha: float) -> "Factor":
        """Return the relation of the states whose degree is at least `alpha`."""
        return Factor(self.values >= alpha, self.domains, kind="relational")

    def nonspecificity(self) -> float:
        """Return the integral, over alpha, of the binary logarithm of the alpha-cut's size."""
        return float(nonspecificity(self.values.ravel()))

    def independent(self, first: Names, second: Names, *, given: Names = ()) -> bool:
        """Test exactly whether two groups of attributes are independent given a third.

        `first`, `second` and `given` each name one attribute or several.
        """
        groups = [as_names(group, self.domains) for group in (first, second, given)]
        table = self.project([name for group in groups for name in group]).values
        shape = [math.prod(sizes_of(group, self.domains).values()) for group in groups]
        return bool(self._algebra.independent(table.reshape(shape)))

    def _given(self, evidence: Evidence) -> np.ndarray:
        seen = [
            ([name], degrees) for name, degrees in read_evidence(evidence, self.domains).items()
        ]
        return self._algebra.joint([(self.attributes, self.values), *seen], self.attributes)

    def _like(self, values: np.ndarray, domains: Domains) -> "Factor":
        return Factor(values, domains, kind=self.kind)

    def _check_values(self) -> None:
        shape = tuple(len(domain) for domain in self.domains.values())
        if self.values.shape != shape:
            raise InputError(
                f"A factor over {listing(self.attributes)} needs values of shape {shape}, "
                f"but they have shape {self.values.shape}."
            )
        if self.kind == "relational":
            valid, rule = (self.values == 0) | (self.values == 1), "0 or 1"
        elif self.kind == "possibilistic":
            valid, rule = (self.values >= 0) & (self.values <= 1), "from 0 to 1"
        else:
            valid, rule = (self.values >= 0) & (self.values < np.inf), "finite and not negative"
        if not valid.all():
            raise InputError(
                f"The values of a {self.kind} factor must be {rule}, but the one over "
                f"{listing(self.attributes)} holds {self.values[~valid][0]}."
            )


DEGREE_NAMES = {
    "possibilistic": "possibility",
    "probabilistic": "probability",
    "relational": "possible",
}


def shared_domains(several: Iterable[Domains]) -> Domains:
    """Merge the domains of several factors, which must agree on every attribute they share."""
    merged: dict[Hashable, tuple[Any, ...]] = {}
    for domains in several:
        for name, domain in domains.items():
            if merged.setdefault(name, domain) != domain:
                raise InputError(
                    f"{name!r} has the values {listing(merged[name])} in one place and "
                    f"{listing(domain)} in another. List the same values in the same order."
                )
    return merged
