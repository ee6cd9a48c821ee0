"""One event's effects, with the ranges and p-values that its placebos allow."""

from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from geoposs.learning.threads import plain_algebra, solving_threads
from geoposs.market.impact.exposure import FEWEST_SALES, Event, Exposure, exposure
from geoposs.market.impact.imputation import Counterfactual, Figures
from geoposs.market.impact.panel import Panel
from geoposs.market.impact.placebos import inferred, placebo_exposures


@dataclass(frozen=True)
class Rows:
    """What the answer has a row for. A period lasts so many `years`, and the first after is 0."""

    by: Literal["period", "distance", "place"] | None
    years: float = 1.0

    def labels(self, exposed: Exposure) -> np.ndarray:
        """Each sale's row, which counts only if it is near."""
        if self.by == "period":
            return (exposed.since // self.years).astype(int)
        return exposed.place if self.by == "place" else exposed.band

    def groups(self, exposed: Exposure, labels: pd.Index) -> np.ndarray:
        """Each sale's position among the `labels`, or -1 unless its row has sales enough."""
        group = np.where(exposed.is_near, labels.get_indexer(self.labels(exposed)), -1)
        sides = [
            np.bincount(group + 1, s)[group + 1] for s in (~exposed.is_after, exposed.is_after)
        ]
        sales = np.maximum(*sides) if self.by == "period" else np.minimum(*sides)
        controls = np.bincount(exposed.is_after[~exposed.is_near], minlength=2).min()
        return np.where(np.minimum(sales, controls) >= FEWEST_SALES, group, -1)


class Study(NamedTuple):
    """`table` is in log prices. `placebos` are those of its first row, at that row's precision."""

    table: pd.DataFrame
    placebos: np.ndarray
    exposed: Exposure


@plain_algebra()
def study(panel: Panel, event: Event, rows: Rows, level: float, placebos: int, seed: int) -> Study:
    real = exposure(panel.located, event)
    table = _counts(real, rows)
    found, statistics = np.full((2, 2, len(table)), np.nan), []
    if (group := rows.groups(real, table.index)).max(initial=-1) >= 0:
        fit = Counterfactual.of(panel, real)
        found = _figures(fit, rows, group, len(table))
        moved = placebo_exposures(panel.located, event, real, seed, placebos)
        grouped = ((each, rows.groups(each, table.index)) for each in moved)
        usable = ((each, group) for each, group in grouped if group.max(initial=-1) >= 0)
        with solving_threads() as threads:
            tried = partial(_statistics, panel, rows, len(table))
            statistics = list(threads.map(tried, islice(usable, placebos)))

    effects, trends = (Figures(*each) for each in found)
    of_effects, of_trends = np.reshape(statistics, (len(statistics), 2, len(table))).swapaxes(0, 1)
    table["effect"], table["earlier_trend"] = effects.estimate, trends.estimate
    table["low"], table["high"], table["p_value"] = inferred(effects, of_effects, level)
    table["trend_low"], table["trend_high"], _ = inferred(trends, of_trends, level)
    scaled = (of_effects * effects.error)[:, :1]
    return Study(table, scaled[np.isfinite(scaled)], real)


def _statistics(
    panel: Panel, rows: Rows, groups: int, placebo: tuple[Exposure, np.ndarray]
) -> np.ndarray:
    exposed, group = placebo
    found = _figures(Counterfactual.of(panel, exposed), rows, group, groups)
    return found[:, 0] / found[:, 1]


def _figures(fit: Counterfactual, rows: Rows, group: np.ndarray, groups: int) -> np.ndarray:
    """The `Figures` of the effects, and those of the earlier trends."""
    effects = np.array(fit.effects(group, groups))
    if rows.by != "period":
        return np.array([effects, fit.trends(group, groups)])
    effects = np.where(np.isnan(effects), fit.leads(group, groups), effects)
    trend = fit.trends(np.where(fit.exposed.is_near, 0, -1), 1)
    return np.array([effects, np.repeat(trend, groups, axis=1)])


def _counts(exposed: Exposure, rows: Rows) -> pd.DataFrame:
    sales = pd.DataFrame({"place": exposed.place, "after": exposed.is_after})[exposed.is_near]
    near = sales.groupby(rows.labels(exposed)[exposed.is_near])
    after = near["after"].sum()
    counts = {"places": near["place"].nunique(), "before": near.size() - after, "after": after}
    return pd.DataFrame(counts)
