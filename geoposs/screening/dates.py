"""Dates that cannot be those of the sales."""

import numpy as np

# Registers of sales seldom reach back this far, and half the homes of most towns do.
_OLD, _LONG = 1965, 40


def are_years_built(years: np.ndarray) -> bool:
    """Whether years are spread as those in which homes were built."""
    known = years[np.isfinite(years) & ~np.isin(years, [1800, 1899, 1900, 1901])]
    if len(known) < 5:
        return False
    early, late = np.quantile(known, [0.1, 0.9])
    return bool(early < _OLD and late - early > _LONG)
