"""The effects fitted again on parts of a valuation's sales."""

from collections.abc import Collection, Hashable
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd
import shapely

from geoposs.errors import InputError, LimitError, warn
from geoposs.learning.threads import plain_algebra
from geoposs.market.effects.curves import LEAST_STABLE, UNSTABLE, Effects
from geoposs.market.effects.fitting import fit_effects
from geoposs.market.effects.groups import Compared, compare_groups
from geoposs.market.effects.sample import Sample, observations
from geoposs.market.effects.stability import agreement
from geoposs.streets.crs import to_metric
from geoposs.valuation.questions.groups import MOST_GROUPS, By, groups_of

if TYPE_CHECKING:
    from geoposs.valuation.valuation import Valuation


class Among(NamedTuple):
    """The `labels` of some groups, their numbers of `sales`, and each metric's curves in them."""

    labels: pd.Index
    sales: list[int]
    metrics: dict[str, Compared]


def observed(valuation: "Valuation") -> pd.DataFrame:
    """The used sales as `Sample` takes them, with the streets in the order of their layout."""
    sales, layout = valuation.used_sales, valuation.layout
    row = valuation.streets.index.to_flat_index().get_indexer(sales["segment"])
    points = to_metric(sales[[sales.geometry.name]], layout.crs, "sales").geometry.to_numpy()
    xy = shapely.bounds(shapely.centroid(points))[:, :2].round(3)
    found = observations(np.argsort(layout.order)[row], xy, sales)
    return found[row[found.index] >= 0]


@plain_algebra()
def verdicts_held(valuation: "Valuation") -> pd.DataFrame:
    """The share of the refits that agree on whether each metric is supported.

    Those of the drivers were found with the valuation, and the others' are found now.
    """
    effects, sample = valuation.effects, _sample(valuation, observed(valuation))
    columns, known = ["stable_in_space", "stable_in_time"], effects.curves.items()
    table = pd.DataFrame([curve.stability for _, curve in known], list(effects.curves), columns)
    if not sample.values:
        return table
    fit, names = fit_effects(sample, effects.directions), pd.Index(list(sample.values))
    shares = agreement(fit, range(len(names)))
    # For a file of an earlier release, this fit may support other metrics.
    is_same = names.isin(names[list(fit.held)]) == names.isin(effects.supported)
    return table.fillna(pd.DataFrame(np.where(is_same, shares, 1 - shares).T, names, columns))


def effects_with_stability(valuation: "Valuation") -> Effects:
    """The valuation's effects. Drivers that were stored without their stability get it now."""
    effects = valuation.effects
    unknown = [name for name, curve in effects.supported.items() if np.isnan(curve.stability[0])]
    if not unknown:
        return effects
    curves = dict(effects.curves)
    for name, *shares in verdicts_held(valuation).loc[unknown].itertuples():
        verdict = UNSTABLE if np.less(shares, LEAST_STABLE).any() else curves[name].verdict
        curves[name] = replace(curves[name], stability=tuple(shares), verdict=verdict)
    return replace(effects, curves=curves)


@plain_algebra()
def curves_among(valuation: "Valuation", among: By, names: Collection[str]) -> Among:
    """The curves of the metrics with these `names`, in each group that has sales."""
    sales = observed(valuation)
    labels, members = _groups(valuation, among, sales)
    # The city's curve rests on the sales outside all the groups too.
    outside = ~np.any(members, axis=0)
    samples = [_sample(valuation, sales[each]) for each in (*members, outside) if each.any()]
    found = compare_groups(samples, valuation.effects, names, len(labels))
    if mixed := [name for name in found if found[name].is_mixed]:
        warn(
            f"The city's effect of {', '.join(mixed)} is not the average of the groups' effects. "
            "Part of it lies between the groups, which sell on different streets. To take that "
            "part out, value the streets again with the grouping among the traits."
        )
    return Among(labels, [int(each.sum()) for each in members], found)


def _sample(valuation: "Valuation", sales: pd.DataFrame) -> Sample:
    streets, layout = pd.DataFrame(valuation.streets), valuation.layout
    metrics = streets.reindex(columns=list(valuation.effects.curves))
    return Sample.of(
        metrics.set_axis(np.argsort(layout.order)), layout.centres[layout.order], sales
    )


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
