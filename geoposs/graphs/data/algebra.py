"""The two operations that tell relational, probabilistic and possibilistic networks apart."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Literal, TypeVar

import numpy as np

from geoposs.graphs.limits import choose

Kind = Literal["possibilistic", "probabilistic", "relational"]
Axis = TypeVar("Axis")


@dataclass(frozen=True)
class Algebra:
    """How a table loses an attribute (`project`), and how two tables become one (`combine`)."""

    project: np.ufunc
    combine: np.ufunc

    def conditional(self, joint: np.ndarray, marginal: np.ndarray) -> np.ndarray:
        """Return the table that gives `joint` back when combined with `marginal`."""
        if self.combine is np.minimum:
            return joint
        return np.divide(joint, marginal, out=np.zeros(np.shape(joint)), where=marginal > 0)

    def joint(
        self, tables: Iterable[tuple[Sequence[Axis], np.ndarray]], axes: Sequence[Axis]
    ) -> np.ndarray:
        """Combine tables, each given with its own axes, into one over `axes`."""
        return reduce(self.combine, (aligned(table, own, axes) for own, table in tables))

    def independent(self, tables: np.ndarray) -> np.ndarray:
        """Test, for tables shaped (..., A, B, C), whether A and B are independent given C."""
        first = self.project.reduce(tables, axis=-2, keepdims=True)
        second = self.project.reduce(tables, axis=-3, keepdims=True)
        given = self.project.reduce(first, axis=-3, keepdims=True)
        rebuilt = self.combine(self.conditional(first, given), second)
        return np.isclose(rebuilt, tables, rtol=1e-9, atol=0).all(axis=(-3, -2, -1))


MAX_MIN = Algebra(np.maximum, np.minimum)
SUM_PRODUCT = Algebra(np.add, np.multiply)
# On 0 and 1, the maximum is "or" and the minimum is "and".
ALGEBRAS = {"possibilistic": MAX_MIN, "probabilistic": SUM_PRODUCT, "relational": MAX_MIN}


def algebra_of(kind: str) -> Algebra:
    return choose("kind", kind, ALGEBRAS)


def nonspecificity(degrees: np.ndarray) -> np.ndarray:
    """Integrate the logarithm of the alpha-cut's size, for distributions along the last axis."""
    # The i-th largest degree is where the cut grows from i - 1 states to i.
    growth = np.diff(np.log2(np.arange(1, degrees.shape[-1] + 1)))
    return np.sort(degrees, axis=-1)[..., :-1] @ growth[::-1]


def aligned(table: np.ndarray, axes: Sequence[Axis], wider: Sequence[Axis]) -> np.ndarray:
    """View a table over `axes` so that it broadcasts against one over `wider`."""
    order = [axes.index(axis) for axis in wider if axis in axes]
    shape = [table.shape[axes.index(axis)] if axis in axes else 1 for axis in wider]
    return table.transpose(order).reshape(shape)
