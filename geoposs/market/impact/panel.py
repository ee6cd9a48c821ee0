"""The sales as an impact study reads them: net of the home's traits, but not of place or date."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import sparse

from geoposs.market.field.bases import Constant, Curve
from geoposs.market.field.likelihood import Observed
from geoposs.market.field.sets import at_rows
from geoposs.market.field.terms import Term, design, terms_for
from geoposs.market.impact.exposure import Located
from geoposs.market.market import Market
from geoposs.market.resolving import Resolved

#: Prior deviations in log price. The first is so wide that the effect is as good as fixed.
FIXED, LOOSE = 1.0, 0.1
# These terms, and all those of addresses and of drift, could take up a part of an event. So each
# comparison estimates them again. The market's other terms adjust the prices.
_OF_PLACE, _OF_TIME = ("block", "segment"), ("trend", "month", "momentum")
# An event inflates this term's variance, and it would then carry a zone's chance trend forward.
_LEFT_OUT = "nearby trend"
# A geocoder's fallback point has at least 10 sales, all with a robust weight under 0.04.
_THRONG, _FAINT = 10, 0.04


@dataclass(frozen=True)
class Panel:
    """Log prices as they were `observed`, with the `precision` that the market gave each.

    The prior of the `design`'s coefficients b is ``root @ b ~ N(0, I)``. `points` says where the
    rows of each of those two lie. The sales' order depends on their content alone.
    """

    located: Located
    precision: np.ndarray
    observed: Observed
    noise: float
    segment: np.ndarray
    segment_precision: float
    design: sparse.csr_array
    root: sparse.csr_array
    points: tuple[np.ndarray, np.ndarray]

    @classmethod
    def of(cls, resolved: Resolved, given: pd.DataFrame) -> "Panel":
        """`given` has the columns of `Observed`, and each sale's ``earliest`` and ``latest``."""
        market, sales = resolved.market, resolved.sales
        sales = sales.assign(**given[["earliest", "latest"]], paid=given["price"])
        # A geocoder puts the addresses that it cannot find at one point. Their place is unknown.
        at_point = sales.groupby(["x", "y"])["weight"]
        is_lost = (at_point.transform("size") >= _THRONG) & (at_point.transform("max") < _FAINT)
        sales = sales[~is_lost].sort_values(["x", "y", "time", "paid"])

        known = market.estimator.field.only(("home", "slope", "place"), but=_OF_PLACE + _OF_TIME)
        adjustment, form = known.estimate(sales), at_rows(market.estimator.explained, sales)
        observed = Observed(*given.loc[sales.index, list(Observed._fields)].to_numpy().T)
        terms, noise = _terms(sales, market), market.variances.noise
        return cls(
            Located.of(sales),
            sales["weight"].to_numpy() / noise,
            observed.less(adjustment + form),
            noise,
            sales["segment"].to_numpy(),
            1 / market.variances.terms.get("segment", 1e-12),
            design(terms, sales),
            sparse.block_diag([term.root() / term.usual for term in terms], format="csr"),
            (sales[["x", "y"]].to_numpy(), np.vstack([term.points() for term in terms])),
        )


def _terms(sales: pd.DataFrame, market: Market) -> list[Term]:
    """One set for the whole map, whatever its patches. Each `usual` deviation is the one to use."""
    known = market.variances.terms
    learned = [
        replace(term, usual=known[term.name] ** 0.5)
        for term in terms_for(sales, sales[["x", "y"]].to_numpy()[:1], [])
        if term.name in known.keys() - {_LEFT_OUT}
        and (term.name in _OF_PLACE or term.role in ("address", "drift"))
    ]
    # A loose walk is nearly an effect for each quarter, but bridges those that have no control.
    quarters = np.linspace(-market.span, 0, 2 + int(4 * market.span))
    course = Term("course", "home", LOOSE, [Curve("time", quarters)])
    return [Term("level", "home", FIXED, [Constant()]), course, *learned]
