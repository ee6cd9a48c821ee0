"""Measures of how strongly a child attribute depends on its parents.

Each takes a stack of tables shaped (..., child, parent), where several parents form one compound
attribute, and returns one number per table. Probabilistic measures take counts. Logarithms are
binary; a ratio with nothing below the line is 0, and so is 0 log 0.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.special import entr, gammaln, rel_entr

from geoposs.errors import InputError
from geoposs.graphs.data.algebra import Kind, algebra_of, nonspecificity
from geoposs.graphs.limits import choose

CHILD, PARENT = -2, -1
BOTH = (CHILD, PARENT)
BIT = np.log(2)
Formula = Callable[..., np.ndarray]


def _entropy(counts: np.ndarray) -> np.ndarray:
    return entr(_ratio(counts, counts.sum(axis=-1, keepdims=True))).sum(axis=-1) / BIT


def _ratio(above: np.ndarray, below: np.ndarray) -> np.ndarray:
    return np.divide(above, below, out=np.zeros(np.shape(above)), where=below > 0)


def _gain(
    uncertainty: Formula, project: np.ufunc, tables: np.ndarray, over: str = ""
) -> np.ndarray:
    """How much less uncertain the joint table is than its two margins together."""
    child = uncertainty(project.reduce(tables, axis=PARENT))
    parent = uncertainty(project.reduce(tables, axis=CHILD))
    joint = uncertainty(tables.reshape(*tables.shape[:CHILD], -1))
    scales = {"": np.ones(()), "parent": parent, "joint": joint, "margins": child + parent}
    return _ratio(child + parent - joint, scales[over])


_specificity_gain = partial(_gain, nonspecificity, np.maximum)
_information_gain = partial(_gain, _entropy, np.add)


def _relative_occupancy(relations: np.ndarray) -> np.ndarray:
    return relations.mean(axis=BOTH)


def _if_independent(degrees: np.ndarray) -> np.ndarray:
    return np.minimum(degrees.max(PARENT, keepdims=True), degrees.max(CHILD, keepdims=True))


def _possibilistic_information(degrees: np.ndarray) -> np.ndarray:
    return -rel_entr(degrees, _if_independent(degrees)).sum(axis=BOTH) / BIT


def _possibilistic_chi2(degrees: np.ndarray) -> np.ndarray:
    expected = _if_independent(degrees)
    return _ratio((expected - degrees) ** 2, expected).sum(axis=BOTH)


def _shares(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    joint = _ratio(counts, counts.sum(axis=BOTH, keepdims=True))
    return joint, joint.sum(PARENT, keepdims=True), joint.sum(CHILD, keepdims=True)


def _purity(shares: np.ndarray) -> np.ndarray:
    return (shares**2).sum(axis=BOTH)


def _chi2(counts: np.ndarray) -> np.ndarray:
    joint, child, parent = _shares(counts)
    expected = child * parent
    return counts.sum(axis=BOTH) * _ratio((expected - joint) ** 2, expected).sum(axis=BOTH)


def _gini(counts: np.ndarray) -> np.ndarray:
    joint, child, parent = _shares(counts)
    return _ratio(joint**2, parent).sum(axis=BOTH) - _purity(child)


def _symmetric_gini(counts: np.ndarray) -> np.ndarray:
    _, child, parent = _shares(counts)
    both_ways = _gini(counts) + _gini(counts.swapaxes(CHILD, PARENT))
    # Rounded, so that two constant attributes give 0 and not a ratio of rounding errors.
    return _ratio(both_ways, np.round(2 - _purity(child) - _purity(parent), 14))


def _modified_gini(counts: np.ndarray) -> np.ndarray:
    joint, child, parent = _shares(counts)
    return _ratio(_purity(joint), _purity(parent)) - _purity(child)


def _per_case(log_score: Formula, counts: np.ndarray, **options: float) -> np.ndarray:
    """By how many bits per case the parents raise a natural-log score."""
    alone = counts.sum(axis=PARENT, keepdims=True)
    gain = log_score(counts, **options) - log_score(alone, **options)
    return _ratio(gain / BIT, counts.sum(axis=BOTH))


def _dirichlet(counts: np.ndarray, prior: float = 1.0) -> np.ndarray:
    column_prior = counts.shape[CHILD] * prior
    columns = gammaln(column_prior) - gammaln(counts.sum(axis=CHILD) + column_prior)
    return columns.sum(axis=-1) + (gammaln(counts + prior) - gammaln(prior)).sum(axis=BOTH)


def _bdeu(counts: np.ndarray, prior_size: float = 1.0) -> np.ndarray:
    return _dirichlet(counts, prior_size / (counts.shape[CHILD] * counts.shape[PARENT]))


def _relative_brevity(counts: np.ndarray) -> np.ndarray:
    """Minus the length of a message: the child's frequencies by parent value, then the data."""
    cases, values = counts.sum(axis=CHILD), counts.shape[CHILD]
    frequencies = gammaln(cases + values) - gammaln(cases + 1) - gammaln(values)
    return (entr(cases) - frequencies).sum(axis=-1) - entr(counts).sum(axis=BOTH)


@dataclass(frozen=True)
class Measure:
    kind: Kind
    formula: Formula
    symmetric: bool = True
    sign: int = 1  # -1 where smaller means more dependent

    def both_ways(self, tables: np.ndarray) -> np.ndarray:
        """Score an undirected edge: the mean over both choices of the child."""
        if self.symmetric:
            return self.formula(tables)
        return (self.formula(tables) + self.formula(tables.swapaxes(CHILD, PARENT))) / 2


K2 = Measure("probabilistic", partial(_per_case, _dirichlet), symmetric=False)
MEASURES = {
    "S_gain": Measure("possibilistic", _specificity_gain),
    "S_gr": Measure("possibilistic", partial(_specificity_gain, over="parent"), symmetric=False),
    "S_sgr1": Measure("possibilistic", partial(_specificity_gain, over="joint")),
    "S_sgr2": Measure("possibilistic", partial(_specificity_gain, over="margins")),
    "d_mi": Measure("possibilistic", _possibilistic_information),
    "d_chi2": Measure("possibilistic", _possibilistic_chi2),
    # The nonspecificity of a relation is its Hartley information.
    "hartley_gain": Measure("relational", _specificity_gain),
    "relative_occupancy": Measure("relational", _relative_occupancy, sign=-1),
    "info_gain": Measure("probabilistic", _information_gain),
    "gain_ratio": Measure(
        "probabilistic", partial(_information_gain, over="parent"), symmetric=False
    ),
    "sym_ratio1": Measure("probabilistic", partial(_information_gain, over="joint")),
    "sym_ratio2": Measure("probabilistic", partial(_information_gain, over="margins")),
    "chi2": Measure("probabilistic", _chi2),
    "gini": Measure("probabilistic", _gini, symmetric=False),
    "gini_sym": Measure("probabilistic", _symmetric_gini),
    "gini_mod": Measure("probabilistic", _modified_gini, symmetric=False),
    "k2_gain": K2,
    "bdeu_gain": Measure("probabilistic", partial(_per_case, _bdeu)),
    "mdl_relative_gain": Measure(
        "probabilistic", partial(_per_case, _relative_brevity), symmetric=False
    ),
    # With absolute coding, the description length is exactly minus the K2 score.
    "mdl_absolute_gain": K2,
}
DEFAULTS = {"possibilistic": "S_gain", "relational": "hartley_gain", "probabilistic": "info_gain"}


def measure_named(name: str | None, kind: Kind | None, prior_size: float | None) -> Measure:
    """Look up a measure; either of `name` and `kind` implies the other."""
    if kind is not None:
        algebra_of(kind)
    name = name or DEFAULTS[kind or "possibilistic"]
    measure = choose("measure", name, MEASURES)
    if kind not in (None, measure.kind):
        fitting = [other for other in MEASURES if MEASURES[other].kind == kind]
        raise InputError(
            f"{name} is a {measure.kind} measure. For {kind} networks choose from "
            f"{', '.join(fitting)}."
        )
    if prior_size is None:
        return measure
    if name != "bdeu_gain" or not prior_size > 0:
        raise InputError("prior_size must be positive, and goes with the measure 'bdeu_gain' only.")
    return replace(measure, formula=partial(measure.formula, prior_size=prior_size))
