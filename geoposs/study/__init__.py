"""Comparisons of methods."""

from geoposs.study.thinning import study

__all__ = ["study"]
