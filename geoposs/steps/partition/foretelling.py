"""What form, its placebos and nearby sales foretell of the streets in blocks that were held out."""

import logging

import numpy as np
import pandas as pd
from scipy import sparse

from geoposs.learning.encoding import Encoding
from geoposs.metrics import FAMILIES, describe
from geoposs.steps.partition.parts import (
    BOTH,
    FORM,
    NEARBY,
    OF_A_FAMILY,
    PARTS,
    PLACEBO,
    Partition,
)
from geoposs.steps.partition.placebos import turned
from geoposs.steps.partition.shares import (
    PLACEBOS,
    Estimate,
    Scale,
    against_placebos,
    nested_scales,
    table_of,
    whole_scale,
)
from geoposs.steps.partition.trial import Trial
from geoposs.streets.autocorrelation import unpooled_test

log = logging.getLogger(__name__)

#: The family of the user's columns that start with none of `FAMILIES`.
OWN_COLUMNS = "other"
_SHUFFLES = 199


def partition_of(
    trial: Trial, metrics: pd.DataFrame, xy: np.ndarray, adjacency: sparse.csr_array
) -> Partition:
    """`metrics`, `xy` and `adjacency` have a row for every segment, sold or not."""
    log.info("Setting form against its placebos and nearby sales")
    tables = trial.by_form(_with_placebos(trial, metrics, xy))
    form, *placebos = map(trial.held_out, tables)
    nearby, both = trial.by_kriging(tables[0])

    def shares(scale: Scale) -> pd.DataFrame:
        found = against_placebos(scale.share(form), [*map(scale.share, placebos)])
        return table_of(dict(zip(PARTS, [*found, *map(scale.share, [nearby, both])], strict=True)))

    sold, counts = trial.means.segments[trial.scored], trial.means.counts[trial.scored].sum(axis=1)
    # The middle placebo is the map turned half round.
    left = {FORM: form, PLACEBO: placebos[PLACEBOS // 2], NEARBY: nearby, BOTH: both}
    touching, seed = adjacency[sold][:, sold], trial.settings.seed
    tests = [
        unpooled_test(trial.target, each, counts, touching, _SHUFFLES, seed)
        for each in left.values()
    ]
    whole, scales = whole_scale(trial), nested_scales(trial)
    total = sum(scale.variance() for _, scale in scales.values()) or np.nan
    by_scale = {
        name: shares(scale).assign(variance=scale.variance() / total, metres=metres)
        for name, (metres, scale) in scales.items()
    }
    return Partition(
        whole=shares(whole).join(pd.DataFrame(tests, list(left), ["moran_i", "moran_p"])),
        scales=pd.concat(by_scale, names=["scale"]),
        segments=len(sold),
        blocks=len(np.unique(trial.block[trial.scored])),
        block_size=float(trial.size),
        streets_differ=whole.is_clear(),
    )


def by_family(trial: Trial, metrics: pd.DataFrame, xy: np.ndarray) -> pd.DataFrame:
    """What each family foretells alone, beside its own placebos, and in addition to the others."""
    scale, sold = whole_scale(trial), trial.means.segments
    family = describe(list(metrics))["family"].replace("", OWN_COLUMNS).to_numpy()

    def shares(matrices: list[tuple[np.ndarray, Encoding]]) -> list[Estimate]:
        return [scale.share(trial.held_out(each)) for each in trial.by_form(matrices)]

    names = [name for name in (*FAMILIES, OWN_COLUMNS) if name in family]
    subsets = [metrics, *(metrics.loc[:, family != name] for name in names if len(names) > 1)]
    together, *without = shares([_encoded(each.iloc[sold], each) for each in subsets])
    tables = {}
    for at, name in enumerate(names):
        log.info("Trying the family %s", name)
        alone, *placebos = shares(_with_placebos(trial, metrics.loc[:, family == name], xy))
        added = together - without[at] if without else together
        found = *against_placebos(alone, placebos), added
        table = table_of(dict(zip(OF_A_FAMILY, found, strict=True)))
        tables[name] = table.assign(metrics=np.sum(family == name))
    return pd.concat(tables, names=["family"])


def _with_placebos(
    trial: Trial, metrics: pd.DataFrame, xy: np.ndarray
) -> list[tuple[np.ndarray, Encoding]]:
    sold = trial.means.segments
    return [_encoded(metrics.iloc[rows], metrics) for rows in (sold, *turned(xy, sold, PLACEBOS))]


def _encoded(rows: pd.DataFrame, metrics: pd.DataFrame) -> tuple[np.ndarray, Encoding]:
    encoding = Encoding.from_frame(metrics)
    return encoding.matrix(rows), encoding
