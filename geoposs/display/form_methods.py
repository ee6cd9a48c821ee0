"""The sentences of `methods` on what form explains. Each lacks its full stop."""

from typing import TYPE_CHECKING

import pandas as pd

from geoposs.display.answers.catalogue import asked
from geoposs.display.wording import percent
from geoposs.errors import InputError
from geoposs.graphs import Network
from geoposs.language import listed
from geoposs.market.effects.curves import LEAST_STABLE, RISK
from geoposs.market.effects.location import BROAD_METRES
from geoposs.market.effects.placebos import MOVES
from geoposs.market.effects.power import POWER
from geoposs.metrics import describe
from geoposs.steps.dependencies.network import DESCRIPTIONS
from geoposs.steps.partition.parts import FORM, NEARBY, PLACEBO
from geoposs.steps.partition.placebos import SHAP_PLACEBOS
from geoposs.steps.partition.shares import PLACEBOS
from geoposs.steps.training import FOLDS
from geoposs.valuation.questions.partition import kept_partition, with_partition

if TYPE_CHECKING:
    from geoposs.valuation.valuation import Valuation

_OF_A_PARTITION = {
    "family": "Each family of metrics was also tried alone, beside its own placebos, and was left "
    "out of the full model",
    "scale": "The held-out errors were split, by a nested analysis of variance, into those between "
    "districts, between neighbourhoods and between the streets of a neighbourhood",
    "metric": "Each metric's mean absolute SHAP value was compared with those of the same model "
    f"trained on {SHAP_PLACEBOS} turned or mirrored maps",
}


def of_partition(valuation: "Valuation") -> list[str]:
    if (shares := with_partition(valuation).get("partition")) is None:
        return []
    found = kept_partition(valuation)
    form, placebo, nearby = (f"{shares[part]['share']:z.0%}" for part in (FORM, PLACEBO, NEARBY))
    return [
        f"To measure what form foretells, the mean adjusted log prices of {found.segments:,} sold "
        f"segments were predicted in {FOLDS} folds of {found.blocks:,} spatial blocks of "
        f"{found.block_size:,.0f} m, each held out in turn (Roberts et al., 2017)",
        "The predictors were XGBoost under the same loss, on the distributions of each segment's "
        f"own addresses; the same on {PLACEBOS} placebos, which are the map of all the metrics "
        "turned about its centre; and kriging of the other folds' sales",
        "Each was scored by its out-of-sample R², net of the sales' noise, which was "
        f"{form} for form, {placebo} for the placebos and {nearby} for kriging",
        "Ranges come from a jackknife over compact regions, or from the spread of the placebos "
        "where that is wider",
    ]


def of_effects(valuation: "Valuation") -> list[str]:
    effects = valuation.effects
    tested = sum(curve.is_tested for curve in effects.curves.values())
    if not tested:
        return ["Too few streets had sales for any metric's effect to be tested"]
    told, unstable = _labels(list(effects.directions)), _labels(effects.unstable)
    sentences = [
        f"The effects of {tested} street metric{'s' * (tested > 1)} on the segments' mean adjusted "
        "log price were estimated as piecewise linear curves, by generalised least squares within "
        "compact tiles, each with a free surface that absorbs whatever varies over "
        f"{BROAD_METRES:,.0f} m or more",
        told and f"The direction of the effect was fixed in advance for {told}",
        "Tests of several shapes were joined by the Cauchy combination (Liu and Xie, 2020), "
        f"calibrated on {MOVES} placebos, which are the metric's own map moved and turned, and "
        f"judged at a family-wise level of {percent(RISK)} (Bonferroni)",
        "Each theme of like metrics was also tested as a whole, on its metrics and on their first "
        f"principal component, and detectable effects are given at a power of {percent(POWER)}",
    ]
    if not effects.supported:
        return [*sentences, "No effect was supported"]
    return [
        *sentences,
        f"Effects were supported for {_labels(list(effects.supported))}",
        "They were tested again without each eighth of the city"
        + ", and without each quarter of the period" * bool(valuation.market.span),
        f"Fewer than {percent(LEAST_STABLE)} of one set of these refits supported {unstable}, "
        "which we call unstable"
        if unstable
        else f"Each held in at least {percent(LEAST_STABLE)} of these refits",
    ]


def of_answer(answer: pd.DataFrame | Network) -> list[str]:
    """Nothing, for an answer whose method the rest of the text has given."""
    if isinstance(answer, Network) and answer.description:
        return _of_network(answer)
    if not isinstance(answer, pd.DataFrame) or (question := asked(answer)) is None:
        raise InputError(
            "methods describes the answers of a valuation, of dependencies and of types. "
            f"This {type(answer).__name__} is none of them."
        )
    if question == "partition":
        plain = "For comparison, the model was also trained on medians with squared error"
        by, loss = answer.attrs.get("by", ""), answer.attrs.get("loss")
        return [_OF_A_PARTITION.get(by, ""), plain * (loss == "squared")]
    if question == "impact":
        return [
            "The effect of the event was estimated as a difference in differences by imputation, "
            "with a ring of controls that no place had reached, and its range by randomisation "
            "inference on the t-statistics of placebo events at other places and dates"
        ]
    if question == "types":
        return [
            f"The segments were grouped into {answer['kind'].nunique()} kinds by k-means, on the "
            "normal scores of their form and of that of the segments up to three steps away"
        ]
    is_of_trait = answer.attrs.get("of") == "trait"
    if question in ("drivers", "curve") and answer.index.nlevels > 1 and not is_of_trait:
        group = str(answer.index.names[question == "drivers"]).replace("_", " ")
        return [
            f"Effects were also estimated for each {group}, as departures from the city's curves, "
            "and compared by Cochran's Q"
        ]
    return []


def _of_network(network: Network) -> list[str]:
    how = (
        "with location taken out: the price was linked to the stable drivers, and any other edge "
        "was kept if it held across the town and within its blocks"
        if network.description == DESCRIPTIONS["removed"]
        else "for the city as it is: an edge was kept if it held across the town"
    )
    count = len(network.attributes) - 1
    return [
        f"A possibilistic network was learned over the binned price and {count} columns, {how}, "
        "in a bootstrap of the blocks"
    ]


def _labels(names: list[str]) -> str:
    return listed([label[:1].lower() + label[1:] for label in describe(names)["label"]])
