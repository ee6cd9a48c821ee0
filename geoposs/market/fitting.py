"""From prepared sales to a `Market`: the field, the curves, the corrections and the calibration."""

import logging
import math
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from geoposs.market.adjustment import Adjustment, Sales, adjust
from geoposs.market.assessments import learn_assessments
from geoposs.market.buildings import BuildingForm
from geoposs.market.calibration import StreetErrors, fit_home_errors, growth_of, holdout_of
from geoposs.market.corrections import fit_corrections
from geoposs.market.effects.sample import observations
from geoposs.market.field.fitting import DRAWS, Fitted, finish_field, slope_of
from geoposs.market.field.sets import spread_out
from geoposs.market.form import Form, fit_form
from geoposs.market.market import Estimator, Market, sale_variance
from geoposs.market.trees import features
from geoposs.market.vagueness import has_point, own_variance, with_unplaced

log = logging.getLogger(__name__)

_FEWEST_LATER, _SKEW_SALES = 20, 500
# The floor on the yearly volatility of the log price, since a calm period may not last.
_LEAST_VOLATILITY = 0.04


def fit_market(
    sales: Sales,
    *,
    metrics: pd.DataFrame | None = None,
    directions: Mapping[str, int] | None = None,
    buildings: Callable[[], BuildingForm | None] = lambda: None,
    seed: int = 0,
    client: Any = None,
    when_adjusted: Callable[[Adjustment], object] = id,
) -> tuple[Market, pd.DataFrame]:
    """The market, and each sale's part in it as `Resolved` takes it. docs/method.md has the model.

    `metrics` is indexed by the ground's segments, and `directions` has the signs of any whose
    effect has one. The `seed` sets only the draws from which ranges are measured. `when_adjusted`
    is called as soon as prices can be adjusted, so that other work can start beside the rest.
    The `buildings` are asked for last, so that they can be described meanwhile.
    """
    log.info("Adjusting %s prices", f"{len(sales.homes):,}")
    adjustment = adjust(sales, client)
    when_adjusted(adjustment)
    rows = adjustment.rows.assign(later=_later(adjustment.rows))
    form = _form(sales, adjustment, metrics, directions or {}, seed)

    log.info("Testing the market on held-out sales")
    fitted = finish_field(adjustment.fitted, rows, *form, seed, client)
    field, variances = fitted.field, fitted.variances

    log.info("Learning how traits interact")
    at_door = np.bincount(rows["door"]).astype(np.int32)
    known = len(at_door) * ("address" in rows)
    left_out = fitted.sales[["error", "weight"]].assign(
        key=rows["key"],
        fold=rows["fold"],
        has_point=has_point(rows),
        sold_here=(at_door[rows["door"]] - 1) * bool(known),
    )
    absorption = variances.terms.get("address", 0.0) / variances.noise
    corrections, held, in_ridges = fit_corrections(
        features(rows, fitted.sales), left_out, buildings(), absorption
    )

    held_rows = rows.loc[held.index]
    error = (held_rows["price"] - held["estimate"]).to_numpy()
    # Errors are skewed, so their median is not zero. It is shrunk to zero where sales are few.
    bias = float(np.median(error)) * len(error) / (len(error) + _SKEW_SALES)
    # The variance of `Market.homes` with each sale left out: v / (1 - h), for the leverage h.
    shared, of_a_sale = field.variance(held_rows), sale_variance(variances)
    shared /= 1 - np.minimum(shared / of_a_sale, 0.7)
    expected = shared, of_a_sale + own_variance(variances, held_rows)
    growth = growth_of(fitted.sales, variances.noise)
    home_errors = fit_home_errors(held, error - bias, np.sqrt(sum(expected)), held_rows, growth)

    homes, time = sales.homes.iloc[adjustment.kept], sales.time[adjustment.kept]
    scale = np.sqrt(home_errors.scaled(held, *expected).sum(axis=0))
    tried = pd.DataFrame({"error": error - bias, "scale": scale}, held.index)
    volatility, trend = _movement(fitted, rows)
    is_by_zone = bool(sales.is_in_a_zone.mean() > 0.5)
    sold = spread_out(rows)[0] if "set" in rows else rows
    market = Market(
        ground=sales.ground,
        is_in_city=sales.ground.around(sold["segment"].to_numpy()),
        dwellings=adjustment.dwellings,
        setting=adjustment.setting,
        addresses=adjustment.doors[:known],
        sales_at_address=at_door[:known],
        latest=sales.latest,
        span=float(-time.min()),
        variances=with_unplaced(variances, field, rows, is_by_zone),
        estimator=Estimator(adjustment.level + bias, form.added, field, corrections),
        street_errors=StreetErrors.normal(),
        home_errors=home_errors,
        holdout=holdout_of(error - bias, fitted.sales["ahead"], rows),
        volatility=volatility,
        trend=trend,
        assessments=learn_assessments(
            homes[list(sales.assessments)], homes["price"].to_numpy(), time, tried
        ),
    )
    in_the_fit = fitted.sales[["precision", "residual"]].set_axis(["weight", "residual"], axis=1)
    in_the_fit["fold"], in_the_fit["ridge_weight"] = rows["fold"], 0.0
    in_the_fit.loc[held.index, "ridge_weight"] = in_ridges
    return market, in_the_fit.set_axis(adjustment.kept).reindex(sales.homes.index, fill_value=0.0)


def _later(rows: pd.DataFrame) -> np.ndarray:
    """Mark the last year's sales, but at least a tenth of all, and at most three tenths."""
    time = rows.get("time", pd.Series(0.0, rows.index))
    later = (time > np.clip(-1, *time.quantile([0.7, 0.9], interpolation="lower"))).to_numpy()
    return later & (later.sum() >= _FEWEST_LATER)


def _form(
    sales: Sales,
    adjustment: Adjustment,
    metrics: pd.DataFrame | None,
    directions: Mapping[str, int],
    seed: int,
) -> Form:
    if metrics is None or metrics.columns.empty:
        return Form(np.zeros(len(sales.ground)))
    rows, first = adjustment.rows, adjustment.fitted
    adjusted = pd.DataFrame({"adjusted_price": np.exp(adjustment.of_place)})
    adjusted["placed_by"] = np.where(sales.is_in_a_zone[adjustment.kept], "zone", "")
    observed = observations(rows["segment"].to_numpy(), rows[["x", "y"]].to_numpy(), adjusted)
    # A region has so many sales that the error of its curves is negligible.
    draws, rng = DRAWS * (len(first.sites) == 1), np.random.default_rng(seed)
    tried = partial(slope_of, first, rows)
    return fit_form(metrics, sales.ground.middle, observed, directions, tried, draws, rng)


def _movement(fitted: Fitted, rows: pd.DataFrame) -> tuple[float, float]:
    """The yearly volatility, and the steeper of the whole and the last year's trend."""
    if "time" not in rows:
        return _LEAST_VOLATILITY, 0.0
    sample, span = rows[:: 1 + len(rows) // 500], -rows["time"].min()
    means = sparse.kron(sparse.eye_array(3), np.full((1, len(sample)), 1 / len(sample)), "csr")
    dated = pd.concat(sample.assign(time=time) for time in (-span, -min(span, 1), 0))
    first, last_year, now = fitted.field.combined(dated, means)[0]
    trend = max(abs(now - first) / max(span, 1), abs(now - last_year))
    walks = fitted.variances.terms
    volatility = math.sqrt(walks["month"] + walks["local drift"])
    return max(volatility, _LEAST_VOLATILITY), float(trend)
