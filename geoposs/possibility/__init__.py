"""Possibility distributions over ordered classes, their estimation, and a loss that respects them.

A distribution is a row of degrees in [0, 1], one per class 1..k, whose largest is 1. Functions
take one row or a table of rows, and up to `MAX_CLASSES` (1,000) classes.
"""

from geoposs.possibility.error_functions import ErrorFunction, huber
from geoposs.possibility.estimation import estimate
from geoposs.possibility.estimation import estimate_joint as estimate_joint
from geoposs.possibility.families import decile_family, normal_family
from geoposs.possibility.losses import gradient, loss, pseudo_targets
from geoposs.possibility.measures import alpha_cut, from_intervals, necessity, possibility
from geoposs.possibility.samples import MAX_CLASSES as MAX_CLASSES
from geoposs.possibility.samples import count_classes, rank_classes, sample_quantile

__all__ = [
    "ErrorFunction",
    "alpha_cut",
    "count_classes",
    "decile_family",
    "estimate",
    "estimate_joint",
    "from_intervals",
    "gradient",
    "huber",
    "loss",
    "necessity",
    "normal_family",
    "possibility",
    "pseudo_targets",
    "rank_classes",
    "sample_quantile",
]
