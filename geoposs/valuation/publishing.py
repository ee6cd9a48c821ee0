"""The valuation that is shown in public, from which no single price can be worked out.

A street's value is a weighted sum of prices, so two releases differ by a known multiple of each new
one. Rounding cannot hide that, because hundreds of neighbouring figures can be averaged. So the
market is moved by a fraction c of one draw of its own errors (posterior sampling), and every public
figure is computed from the moved market.

A new sale with residual r moves the estimate at its own place by g r, where the gain
g = v / (v + s²) compares the estimate's variance v with a sale's own s². Beside two independent
draws, all that two releases hold on r is the Fisher information g / (c² (2 - g)), in units of what
was known before. Information i cuts the error of the best guess by 1 - (1 + i) ** -0.5.
"""

import hashlib
import math
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from geoposs.data_schemas.sales import FIT_COLUMNS
from geoposs.errors import InputError
from geoposs.market.effects.curves import Effects
from geoposs.market.market import Market, sale_variance
from geoposs.valuation.questions.pricing import priced

if TYPE_CHECKING:
    from geoposs.valuation.valuation import Valuation

# The Fisher information i that is allowed. It cuts the error of a guess by a quarter, or by
# somewhat more where the gain is underestimated.
_INFORMATION = 0.8
# The noise is set for this quantile of the gains.
_QUANTILE = 0.9


def published(valuation: "Valuation") -> "Valuation":
    """With noise in its market and its effects, wider ranges for that, and no home's own history.

    The noise is seeded by the prices, so it is secret, and a second copy cannot average it out.
    """
    fraction = _fraction(gain := _gain(valuation))
    if fraction > 1:
        raise InputError(
            "This valuation cannot be made public. Its sales lie so close to their streets' values "
            f"that one sale sets {gain:.0%} of a value, and hiding its price would take more noise "
            "than the values have error. Add more sales or, for readers who may see single prices, "
            "write it with sales=True (--report-sales)."
        )
    rng = np.random.default_rng(_secret_seed(valuation))
    market = _moved_market(valuation.market, fraction, rng)
    effects = _moved_effects(valuation.effects, valuation.summary["sales_used"], rng)
    # Without these columns, `course_of` cannot correct a zone by its own sales.
    sales = valuation.sales
    sales = None if sales is None else sales.drop(columns=list(FIT_COLUMNS), errors="ignore")
    # No noise is added to the market of land, so it is left out.
    moved = replace(valuation, market=market, land_market=None, effects=effects, sales=sales)
    return priced(moved)


def _fraction(gain: float) -> float:
    return math.sqrt(gain / (_INFORMATION * (2 - gain)))


def _gain(valuation: "Valuation") -> float:
    """The `_QUANTILE` of the gain g over the streets, weighted by their pooled sales."""
    market, pooled = valuation.market, valuation.streets["n_sales"].to_numpy(float)
    spots = market.ground.spots(valuation.segments[pooled > 0])
    variance = market.estimator.field.variance(
        market.rows(spots, market.dwellings.one(valuation.home), 0.0)
    )
    gains = variance / (variance + sale_variance(market.variances))
    return float(np.quantile(gains, _QUANTILE, weights=pooled[pooled > 0], method="inverted_cdf"))


def _secret_seed(valuation: "Valuation") -> int:
    secret = np.array(list(valuation.summary["trial"].values()), float)
    if valuation.sales is not None:
        secret = np.sort(valuation.used_sales["price"].to_numpy(float))
    return int.from_bytes(hashlib.sha256(secret.tobytes()).digest())


def _moved_market(market: Market, fraction: float, rng: np.random.Generator) -> Market:
    """It has no addresses, buildings, trees or assessments, which can hold one home's price."""
    field, patches = market.estimator.field, []
    for patch in field.patches:
        direction = rng.standard_normal(patch.errors.shape[1])
        draw = patch.errors @ (direction / np.linalg.norm(direction))
        noise = np.pad(fraction * draw, (0, len(patch.coefficients) - len(draw)))
        patches.append(replace(patch, coefficients=patch.coefficients + noise))
    errors = market.street_errors
    corrections = replace(market.estimator.corrections, trees=[], buildings=None)
    field = replace(field, patches=patches)
    return replace(
        market,
        estimator=replace(market.estimator, field=field, corrections=corrections),
        street_errors=replace(errors, inflation=errors.inflation + fraction**2),
        addresses=market.addresses[:0],
        sales_at_address=market.sales_at_address[:0],
        assessments=(),
    )


def _moved_effects(effects: Effects, sales: int, rng: np.random.Generator) -> Effects:
    """With noise in each curve. A sale's mean gain there is the number of knots over the sales."""
    curves = {}
    for name, curve in effects.curves.items():
        fraction = _fraction(min(len(curve.knots) / sales / (1 - _QUANTILE), 1))
        noise = fraction * curve.errors @ rng.standard_normal(curve.errors.shape[1])
        curves[name] = replace(
            curve, heights=curve.heights + noise, errors=curve.errors * math.hypot(1, fraction)
        )
    return replace(effects, curves=curves)
