"""The market of building plots, which reads the homes' map. docs/method.md has the model."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.optimize import isotonic_regression
from scipy.spatial import KDTree

from geoposs.data_schemas.sales import LOT
from geoposs.market.adjustment import Adjustment, Sales
from geoposs.market.calibration import fit_home_errors, holdout_of
from geoposs.market.corrections import Corrections
from geoposs.market.field.bases import Curve, Slopes, reads_the_place
from geoposs.market.field.fitting import Site
from geoposs.market.field.patches import Patch
from geoposs.market.field.regression import Regression, Variances
from geoposs.market.field.reml import Estimate, posterior_at, solved
from geoposs.market.field.sets import spread_out
from geoposs.market.field.terms import BLOCK_METRES, ROLES, Term, terms_for
from geoposs.market.fitting import fit_market
from geoposs.market.market import Market
from geoposs.market.setting import Setting
from geoposs.market.trees import features
from geoposs.market.vagueness import has_point, own_variance

# The terms of the homes' field that plots have too, beside those of the setting.
_SHARED = {"level", "size", "elasticity", "trend", "month", "district", "local drift"}
# The map "around" a block is the mean of so many blocks with sales. "Spacing" is the distance
# within which so many homes were sold.
_BLOCKS_AROUND, _SALES_AROUND = 300, 100


def map_of_homes(market: Market, sales: Sales) -> Setting:
    """For each block with a sale: its log price level, that around it, and the homes' spacing.

    The level is that of one usual home with a lot, so no building's own traits enter it.
    """
    has_lot = sales.homes.get(LOT, pd.Series()).notna()
    home = market.dwellings.typical(sales.homes[has_lot] if has_lot.any() else sales.homes, {})
    spots = spread_out(sales.spots)[0] if "set" in sales.spots else sales.spots
    sold = spots[["x", "y"]]
    blocks = sold.groupby(np.floor(sold.to_numpy() / BLOCK_METRES) @ [1, 1j]).mean().to_numpy()
    at_blocks = market.ground.spots(market.ground.find(blocks), xy=blocks)
    level = market.estimator.log_prices(market.rows(at_blocks, market.dwellings.one(home), 0.0))
    level = level - np.median(level)
    # In a town, both neighbourhoods shrink, so that they still tell one place from another.
    count = min(_BLOCKS_AROUND, 1 + len(blocks) // 10)
    tree, chunks = KDTree(blocks), np.array_split(blocks, 1 + len(blocks) // 10_000)
    around = [level[tree.query(each, [*range(1, count + 1)])[1]].mean(axis=1) for each in chunks]
    metres = KDTree(sold).query(blocks, [min(_SALES_AROUND, 1 + len(sold) // 10)])[0][:, 0]
    traits = {
        "homes' level": level,
        "homes' level around": np.concatenate(around),
        "homes' spacing": np.log(metres + BLOCK_METRES),
    }
    return Setting.of(pd.DataFrame(traits).round(6), blocks)


def fit_land(
    plots: Sales,
    homes: Setting | None = None,
    seed: int = 0,
    when_adjusted: Callable[[Adjustment], object] = id,
) -> tuple[Market, pd.DataFrame]:
    """As `fit_market`, for plots on the map of the `homes`.

    It has no corrections, so the land of a home and the map of land are one function.
    """
    first: list[Adjustment] = []
    plots = replace(plots, setting=homes, terms=_terms)
    market, in_the_fit = fit_market(plots, seed=seed, when_adjusted=first.append)
    (adjustment,), field = first, market.estimator.field
    when_adjusted(adjustment)
    rows, patches, error = adjustment.rows, [], np.empty(len(adjustment.rows))
    for patch, site in zip(field.patches, adjustment.fitted.sites, strict=True):
        patch, left_out = _evened(patch, site, rows.iloc[site.rows])
        patches.append(patch)
        error[site.rows[site.owns]] = left_out[site.owns]
    field, plain = replace(field, patches=patches), Corrections(None, [], None)
    in_the_fit.loc[adjustment.kept, "residual"] = rows["price"].to_numpy() - field.estimate(rows)

    # The field's parts have seen each plot, so the ranges are learned without them.
    unseen = features(rows, pd.DataFrame(0.0, rows.index, list(ROLES)))
    table = plain.estimated(unseen, has_point(rows), np.zeros(len(rows)))
    variances, deviation = _likeliest(market.variances, adjustment, error)
    return replace(
        market,
        variances=variances,
        estimator=replace(market.estimator, level=adjustment.level, field=field, corrections=plain),
        home_errors=fit_home_errors(table, error, deviation, rows, market.home_errors.growth),
        holdout=holdout_of(error, pd.Series(), rows),
    ), in_the_fit


def _likeliest(
    variances: Variances, adjustment: Adjustment, error: np.ndarray
) -> tuple[Variances, np.ndarray]:
    """How much of the noise belongs to lone plots, and each left-out error's deviation then.

    Plots in one estate go by a price list. So part of the noise is moved to the place, where it
    counts only as far as that is unknown. The part maximises the errors' Laplace likelihood.
    """
    of_place, tried = adjustment.fitted.sales["variance"].to_numpy(), []
    for share in (0, 0.5, 0.75, 0.9):
        moved = max(share * variances.noise, variances.terms.get("place in noise", 0.0))
        each = replace(variances, terms=variances.terms | {"place in noise": moved})
        tried.append((each, np.sqrt(of_place + each.noise + own_variance(each, adjustment.rows))))
    return min(tried, key=lambda t: np.exp(np.log(t[1]).mean()) * np.abs(error / t[1]).mean())


def _terms(plots: pd.DataFrame, streets: np.ndarray, local: Sequence[str]) -> list[Term]:
    """The terms of the plots' field, city-wide ones first. An estate has a level and a slope."""
    usual = terms_for(plots, streets, local)
    terms = [term for term in usual if term.name in _SHARED]
    terms += [replace(term, usual=0.2) for term in usual if term.name == "setting slopes"]
    estates = next(term.bases for term in usual if term.name == "block")
    terms.append(Term("estate", "place", 0.2, estates))
    if "size" in plots:
        terms.append(Term("estate size", "slope", 0.2, [*estates, Slopes(["size"])]))
    return sorted(terms, key=lambda term: reads_the_place(term.bases[0]))


def _evened(patch: Patch, site: Site, plots: pd.DataFrame) -> tuple[Patch, np.ndarray]:
    """With its general terms midway between generalised and ordinary least squares.

    Also returns the error of each plot's estimate, had the local terms not seen it.

    The field counts a whole estate as about one plot, so stray strips of garden set its level and
    its slopes. Cluster size is informative, however: a plot in an
    unknown place is more often in an estate. The local terms are then solved for what is left.
    """
    assert site.estimate is not None
    general = [term for term in patch.terms if not reads_the_place(term.bases[0])]
    seen, regression = site.estimate.seen, Regression.of(general, plots)
    start = Estimate(Variances({}, max(seen.price.var(), 1e-4)), np.ones(len(plots)), seen)
    ordinary = solved(regression, seen, start).coefficients
    shared = _rising(general, (ordinary + patch.coefficients[: len(ordinary)]) / 2)
    local = posterior_at(Regression.of(patch.terms[len(general) :], plots), site.estimate)
    left = seen.price - regression.design @ shared
    own = local.mean(left)
    error = (left - local.regression.design @ own) / (1 - local.leverage)
    error += plots["price"].to_numpy() - seen.price  # as in the field, for a censored price
    coefficients = np.append(shared, own)
    # The step away from the posterior's mean adds its square to the variance of each estimate.
    step = np.outer(coefficients - patch.coefficients, np.resize([1, -1], patch.errors.shape[1]))
    return Patch(patch.terms, coefficients, (patch.errors + step).astype(np.float16)), error


def _rising(terms: list[Term], coefficients: np.ndarray) -> np.ndarray:
    """Isotonic regression on the curve of the size, since more land is never worth less."""
    ends = np.cumsum(list(map(len, terms)))
    parts = dict(zip([term.name for term in terms], np.split(coefficients, ends[:-1]), strict=True))
    for curve in (t.bases[0] for t in terms if t.name == "size" and isinstance(t.bases[0], Curve)):
        straight = parts["elasticity"] * curve.knots
        parts["size"] = isotonic_regression(parts["size"] + straight).x - straight
    return np.concatenate(list(parts.values()))
