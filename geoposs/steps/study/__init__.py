"""Comparisons of methods."""

from geoposs.steps.study.thinning import study

__all__ = ["study"]
