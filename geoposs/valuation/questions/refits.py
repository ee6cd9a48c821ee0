"""The effects fitted again on parts of a valuation's sales."""

from collections.abc import Hashable
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import shapely
from scipy.special import ndtr

from geoposs.errors import InputError, LimitError
from geoposs.market.effects import subsets
from geoposs.market.effects.evidence import RISK
from geoposs.market.effects.fitting import fit_effects
from geoposs.market.effects.sample import Sample, observations
from geoposs.streets.crs import to_metric
from geoposs.streets.dates import dates_of
from geoposs.valuation.questions.groups import MOST_GROUPS, By, groups_of

if TYPE_CHECKING:
    from geoposs.valuation.valuation import Valuation


def observed(valuation: "Valuation") -> pd.DataFrame:
    """The used sales as `Sample` takes them, with the streets in the order of their layout."""
    sales, layout = valuation.used_sales, valuation.layout
    row = valuation.streets.index.to_flat_index().get_indexer(sales["segment"])
    points = to_metric(sales[[sales.geometry.name]], layout.crs, "sales").geometry.to_numpy()
    xy = shapely.bounds(shapely.centroid(points))[:, :2].round(3)
    found = observations(np.argsort(layout.order)[row], xy, sales)
    return found.assign(date=dates_of(sales).to_numpy()[found.index])[row[found.index] >= 0]


def verdicts_held(valuation: "Valuation") -> pd.DataFrame:
    """The share of the refits that agree on whether each metric is supported."""
    effects, sample = valuation.effects, _sample(valuation, observed(valuation))
    table = pd.DataFrame(np.nan, list(effects.curves), ["stable_in_space", "stable_in_time"])
    if sample.values:
        fit = fit_effects(sample, effects.directions)
        parts = subsets.blocks_of(sample), subsets.periods_of(sample.sales["date"])
        for column, part in zip(table, parts, strict=True):
            support = subsets.support_without(fit, part)
            table[column] = support.where(support.index.isin(effects.supported), 1 - support)
    return table


def steps_among(valuation: "Valuation", among: By) -> pd.DataFrame:
    """For each metric and group, the ``step`` and ``error`` of the quoted effect, and its tests."""
    sales, effects = observed(valuation), valuation.effects
    labels, members = _groups(valuation, among, sales)
    within = [subsets.steps_within(_sample(valuation, sales[each]), effects) for each in members]
    steps, errors = (
        pd.concat([each[name] for each in within], axis=1, ignore_index=True)
        for name in ("step", "error")
    )
    p_values = 2 * ndtr(-np.abs(steps / errors).to_numpy())
    p_differs = subsets.p_of_difference(steps, errors).to_numpy()
    # The drivers are a few named in advance. Any other metric is one try among many.
    is_driver = steps.index.isin(effects.supported)
    limit = RISK / np.where(is_driver, is_driver.sum(), len(steps))
    columns = {
        "step": steps.to_numpy().ravel(),
        "error": errors.to_numpy().ravel(),
        "supported": (p_values <= limit[:, None] / len(labels)).ravel(),
        "p_value": p_values.ravel(),
        "differs": np.repeat(p_differs <= limit, len(labels)),
        "p_differs": np.repeat(p_differs, len(labels)),
        "sales": np.tile([each.sum() for each in members], len(steps)),
    }
    return pd.DataFrame(columns, pd.MultiIndex.from_product([steps.index, labels]))


def _sample(valuation: "Valuation", sales: pd.DataFrame) -> Sample:
    streets, layout = pd.DataFrame(valuation.streets), valuation.layout
    metrics = streets.reindex(columns=list(valuation.effects.curves)).iloc[layout.order]
    return Sample.of(metrics, layout.centres[layout.order], sales)


def _groups(
    valuation: "Valuation", among: By, sales: pd.DataFrame
) -> tuple[pd.Index, list[np.ndarray]]:
    """The groups that have a sale, and which of the `sales` are in each."""
    sold = valuation.used_sales
    if isinstance(among, Hashable) and (among in sold or among == "year"):
        values = sold[among].iloc[sales.index] if among in sold else sales["date"].dt.year
        if pd.api.types.is_string_dtype(values.dropna()):  # as the market reads a trait
            values = values.astype(object).str.strip().str.casefold()
        group, labels = pd.factorize(values, sort=True)
        labels, rows = pd.Index(labels, name=among), None
    else:
        if isinstance(among, Hashable) and among not in ("name", *valuation.streets):
            raise InputError(
                f"Neither the sales nor the streets have a column {among!r}. Name one, such as "
                "'dwelling_type' or 'year', or give a Series on the streets' index, or polygons."
            )
        groups = groups_of(valuation.streets, valuation.layout, among)
        labels, rows = groups.labels, groups.members[:, valuation.layout.order[sales["segment"]]]
    found = np.unique(group[group >= 0]) if rows is None else np.flatnonzero(rows.sum(axis=1))
    if len(found) > MOST_GROUPS:
        raise LimitError(
            f"`among` makes {len(found):,} groups, and the limit is {MOST_GROUPS}, since each "
            "needs many streets with sales. Merge them, for example with pandas.qcut."
        )
    if len(found) < 2:
        raise InputError("`among` needs two or more groups that have sales. Choose another.")
    members = [group == at if rows is None else rows[[at]].toarray()[0] > 0 for at in found]
    return pd.Index(list(labels[found]), name=labels.name or "group", tupleize_cols=False), members
