"""A valuation's methods, as a paragraph for a paper or a report."""

from collections import Counter
from importlib.metadata import version
from typing import TYPE_CHECKING

from geoposs.display.summary import placed_in_words
from geoposs.display.wording import Naming, credits_of, date_in_words, percent
from geoposs.errors import InputError
from geoposs.market.effects.evidence import RISK
from geoposs.market.effects.location import BROAD_METRES
from geoposs.market.effects.placebos import MOVES
from geoposs.metrics import describe
from geoposs.streets.dates import YEAR

if TYPE_CHECKING:
    from geoposs.valuation.valuation import Valuation

_PAPER = "Tettamanzi et al. (2020, doi:10.1007/978-3-030-50146-4_32)"
_LABELS = {
    "tempered": "tempered likelihoods of a normal family, weighted by the size of the sample",
    "sign": "the p-values of the sign test",
    "paper": "the likelihoods of their family of deciles",
    "given": "distributions that the user gave",
}


def methods(valuation: "Valuation") -> str:
    """Write a paragraph on what was done to which data, with the sources and the versions.

    It names only what this fit did. The sources are those that the readers recognised, and any in
    ``streets.attrs["sources"]``.

    >>> "placebos" in valuation.methods()
    True
    """
    versions = valuation.parameters["versions"]
    if versions.get("geoposs") != version("geoposs"):
        raise InputError(
            f"This valuation was made by geoposs {versions.get('geoposs')}, whose methods differ "
            "from those that this version can describe. Value the streets again."
        )
    others = [f"{name} {number}" for name, number in versions.items() if name != "geoposs"]
    seed, credits = valuation.parameters["value"]["seed"], credits_of(valuation.parameters)
    sentences = [
        *_data(valuation),
        *_values(valuation),
        *_possibilistic_model(valuation),
        *_effects(valuation),
        f"The work was done with geoposs {versions['geoposs']} (seed {seed}), on {_listed(others)}",
        credits,
    ]
    return " ".join(f"{sentence}." for sentence in sentences if sentence)


def _data(valuation: "Valuation") -> list[str]:
    summary, market = valuation.summary, valuation.market
    when = ""
    if market.latest is not None:
        when = f" from {market.latest - market.span * YEAR:%B %Y} to {market.latest:%B %Y}"
    placed = f", each assigned to a segment within {summary['max_distance']:g} m"
    if set(summary.get("placed_by", ())) - {"point"}:
        placed = f", which were placed as follows: {placed_in_words(summary['placed_by'])}"
    aside: Counter[str] = Counter(summary.get("rows_set_aside"))
    aside.update(summary.get("sales_set_aside"))
    reasons = "; ".join(f"{reason}: {count:,}" for reason, count in aside.items())
    return [
        f"We valued {summary['segments']:,} street segments from {summary['sales_used']:,} sales"
        f"{when}{placed}",
        f"Another {aside.total():,} records were set aside ({reasons})" if aside else "",
    ]


def _values(valuation: "Valuation") -> list[str]:
    summary, naming = valuation.summary, Naming.of(valuation.summary)
    adjusted = _listed([naming.trait(name) for name in summary["adjusted_for"]])
    day = f" on {date_in_words(summary['date'])}" if summary["date"] else ""
    market = valuation.market
    corrections = market.estimator.corrections
    learners = {
        "a ridge regression on random Fourier features": corrections.interactions is not None,
        "gradient-boosted trees": any(trees.share for trees in corrections.trees),
    }
    corrected = _listed([name for name, is_used in learners.items() if is_used])
    of_homes = {
        "the earlier sales at their address": "address" in market.variances.terms,
        "the form and position of their building": corrections.buildings is not None,
    } | {f"their {naming.trait(each.name)}": True for each in market.assessments}
    own = _listed([name for name, is_used in of_homes.items() if is_used])
    return [
        "Log prices were modelled by a Gaussian field over the map and the street graph"
        + (f", with terms for {adjusted}" if adjusted else ""),
        corrected and f"Its held-out errors were corrected by {corrected}",
        own and f"The values of single homes also draw on {own}",
        f"The streets' values are those of a reference {naming.home(summary['home'])}{day}",
        f"Their {percent(summary['level'])} ranges were calibrated on held-out sales",
    ]


def _possibilistic_model(valuation: "Valuation") -> list[str]:
    summary, model = valuation.summary, valuation.model
    sentences = [
        f"Following {_PAPER}, the adjusted prices were ranked into "
        f"{valuation.parameters['attach']['classes']} classes, and each segment's sales were "
        "pooled with those of the segments that touch it, to give a possibility distribution over "
        "its median class"
    ]
    if model is None:
        return sentences
    metrics = f"{len(model.features)} street metric{'s' * (len(model.features) > 1)}"
    if valuation.parameters["value"]["has_given_model"]:
        sentences.append(
            "That class was predicted by a given model, which had been trained on "
            f"{metrics} with the possibilistic loss, and was not trained again"
        )
    else:
        sentences.append(
            f"XGBoost was trained to predict that class from {metrics} with the possibilistic "
            f"loss, whose labels were {_LABELS[model.method]}"
        )
    if "rmsd" in summary and summary.get("scored_here", True):
        sentences.append(
            f"On held-out blocks of {model.settings['block_size']:,.0f} m its error was "
            f"{summary['rmsd']:.2f} classes, against {summary['baseline_rmsd']:.2f} for a constant"
        )
    if "moran_chance_i" in summary:
        sentences.append(
            f"Moran's I of the held-out residuals over the street graph was "
            f"{summary['moran_i']:.2f}, where shuffling the sales among segments with like "
            f"predictions gave {summary['moran_chance_i']:.2f} (p = {summary['moran_p']:.3f})"
        )
    if valuation.shap is not None:
        sentences.append("Its predictions were explained by SHAP values")
    return sentences


def _effects(valuation: "Valuation") -> list[str]:
    effects = valuation.effects
    tested = sum(curve.is_tested for curve in effects.curves.values())
    if not tested:
        return ["Too few streets had sales for any metric's effect to be tested"]
    labels = [label[:1].lower() + label[1:] for label in describe(list(effects.supported))["label"]]
    told = _listed(list(describe(list(effects.directions))["label"].str.lower()))
    left = f"{valuation.summary['location_share']:.0%}"
    return [
        f"The effects of {tested} street metric{'s' * (tested > 1)} on the segments' mean adjusted "
        "log price were estimated as piecewise linear curves, by generalised least squares within "
        f"compact tiles, each with a free surface that absorbs whatever varies over "
        f"{BROAD_METRES:,.0f} m or more",
        f"The direction of the effect was fixed in advance for {told}" if told else "",
        f"Each test was calibrated on {MOVES} placebos, which are the metric's own map moved and "
        f"turned, and judged at a family-wise level of {percent(RISK)} (Bonferroni)",
        f"Effects were supported for {_listed(labels)}, and taking them out leaves {left} of the "
        "variance of the log values"
        if labels
        else "No effect was supported",
    ]


def _listed(words: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))
