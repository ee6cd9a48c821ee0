"""How much of the differences between streets is foretold by their form."""

from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd

from geoposs.errors import InputError, warn
from geoposs.learning.labels import make_labels
from geoposs.learning.threads import plain_algebra
from geoposs.metrics import describe
from geoposs.steps.fitting import feature_frame
from geoposs.steps.partition.foretelling import by_family, partition_of
from geoposs.steps.partition.importance import importance_beside_placebos
from geoposs.steps.partition.parts import Partition
from geoposs.steps.partition.shares import ranges
from geoposs.steps.partition.trial import LOSSES, Settings, Trial
from geoposs.steps.training import thinned
from geoposs.streets.pooling import samples_of
from geoposs.valuation.asking import answer_to, level_of
from geoposs.valuation.questions.refits import observed

if TYPE_CHECKING:
    from geoposs.valuation.valuation import Valuation

_BY = ("family", "scale", "metric")
# In a region, the importances come from an even sample of the segments.
_MOST_EXPLAINED = 20_000
NOTHING_TO_FORETELL = "The streets do not differ in price by clearly more than their sales' noise."


@plain_algebra()
def partition(
    valuation: "Valuation",
    by: Literal["family", "scale", "metric"] | None = None,
    *,
    loss: Literal["possibilistic", "squared"] = "possibilistic",
    level: float | None = None,
) -> pd.DataFrame:
    """Say how much of the variance between streets is foretold by their form, in unseen blocks.

    ``share`` is a fraction of the variance of the sold streets' log prices, net of their sales'
    noise, with a range from ``low`` to ``high``. "form" is the paper's model of the metrics.
    "placebo" is the same model on the map turned round, which locates a street as well but
    describes another. So only "form beyond placebo" is owed to what the metrics measure.
    "nearby sales" is kriging, and "both" adds form to it. The rows overlap, and do not add up.
    ``moran_i`` and ``moran_p`` test whether what each model leaves is clustered.

    The default answer and that by scale are worked out once, and kept with the valuation.

    Parameters
    ----------
    by
        ``"family"`` gives each family of metrics alone, and in addition to the others.
        ``"scale"`` splits the differences into those between districts, between the neighbourhoods
        of a district, and between the streets of a neighbourhood. ``variance`` is a scale's weight.
        ``"metric"`` gives each metric's mean absolute SHAP value in price classes, beside the
        ``placebo``'s, and says whether it is ``beyond_placebo``.
    loss
        ``"squared"`` trains on each segment's median with plain squared error, for comparison.
    level
        The chance that a range holds the truth. By default, the valuation's.

    Examples
    --------
    >>> shares = valuation.partition()
    >>> list(shares.index)
    ['form', 'placebo', 'form beyond placebo', 'nearby sales', 'both']
    >>> bool(shares.loc["form beyond placebo", "low"] > 0)
    True
    >>> list(valuation.partition(by="scale").index.unique("scale"))
    ['districts', 'neighbourhoods', 'streets']
    """
    level = level_of(valuation, level)
    if by is not None and not (isinstance(by, str) and by in _BY):
        raise InputError(f"by is 'family', 'scale' or 'metric', or is left out; got {by!r}.")
    if loss not in LOSSES:
        raise InputError(f"loss is 'possibilistic' or 'squared'; got {loss!r}.")
    if by == "metric":
        if loss != LOSSES[0]:
            raise InputError("The SHAP values are those of the valuation's model. Leave loss out.")
        return answer_to("partition", _importance(valuation, level), by=by, level=level)
    if by == "family":
        trial = _trial(valuation, loss)
        table, size = by_family(trial, *_map(valuation)), float(trial.size)
    else:
        found = kept_partition(valuation, loss)
        table, size = found.scales if by else found.whole, found.block_size
        if not found.streets_differ:
            warn(f"{NOTHING_TO_FORETELL} There is little to foretell, so the shares say little.")
    facts = {"by": by, "level": level, "loss": loss, "block_size": size}
    return answer_to("partition", ranges(table, level), **facts)


def kept_partition(valuation: "Valuation", loss: str = LOSSES[0]) -> Partition:
    if loss not in valuation.partitions:
        order = valuation.layout.order
        adjacency = valuation.layout.adjacency[order][:, order]
        with plain_algebra():
            found = partition_of(_trial(valuation, loss), *_map(valuation), adjacency)
        valuation.partitions[loss] = found
    return valuation.partitions[loss]


def with_partition(valuation: "Valuation") -> dict[str, Any]:
    """The summary with the figures of the partition, or else with the reason that it has none."""
    try:
        found = kept_partition(valuation)
    except InputError as reason:
        return valuation.summary | {"no_partition": str(reason)}
    if not found.streets_differ:
        return valuation.summary | {"no_partition": NOTHING_TO_FORETELL}
    shares = ranges(found.whole, valuation.level)[["share", "low", "high"]].to_dict("index")
    return valuation.summary | {"partition": shares, "partition_block_size": found.block_size}


def _trial(valuation: "Valuation", loss: str) -> Trial:
    asked, layout = valuation.parameters["value"], valuation.layout
    names = ("method", "classes", "block_size", "directions", "seed")
    settings = Settings(loss=loss, **{name: asked[name] for name in names if name in asked})
    return Trial.of(layout.centres[layout.order], observed(valuation), settings)


def _map(valuation: "Valuation") -> tuple[pd.DataFrame, np.ndarray]:
    """The metrics and the middles of the segments, in the order of their layout."""
    model, order = valuation.model, valuation.layout.order
    features = model.features if model else valuation.parameters["value"].get("features")
    return feature_frame(valuation.streets, features).iloc[order], valuation.layout.centres[order]


def _importance(valuation: "Valuation", level: float) -> pd.DataFrame:
    if (model := valuation.model) is None:
        raise InputError("This valuation has no model of the metrics. Value the streets again.")
    samples = samples_of(valuation.streets, valuation.layout).take(valuation.layout.order)
    rows = np.flatnonzero(thinned(samples.size > 0, _MOST_EXPLAINED))
    labels = make_labels(samples.pooled[rows], valuation.parameters["value"]["method"])
    table = importance_beside_placebos(model.regressor, *_map(valuation), rows, labels, level)
    return table.join(describe(list(table.index))[["label", "theme"]])
