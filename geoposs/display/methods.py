"""A valuation's methods, as some paragraphs for a paper or a report."""

from collections import Counter
from importlib.metadata import version
from typing import TYPE_CHECKING

import numpy as np

from geoposs.display.form_methods import of_answer, of_effects, of_partition
from geoposs.display.summary import placed_in_words
from geoposs.display.wording import Naming, credits_of, date_in_words, percent
from geoposs.errors import InputError
from geoposs.language import listed
from geoposs.streets.dates import YEAR

if TYPE_CHECKING:
    import pandas as pd

    from geoposs.graphs import Network
    from geoposs.valuation.valuation import Valuation

#: Each is listed after the text if the text cites it, as "Moran (1950)" or "Moran, 1950".
_REFERENCES = {
    ("Chen and Guestrin", 2016): "XGBoost: a scalable tree boosting system. Proceedings of the "
    "22nd ACM SIGKDD Conference, 785-794. doi:10.1145/2939672.2939785",
    ("Liu and Xie", 2020): "Cauchy combination test: a powerful test with analytic p-value "
    "calculation under arbitrary dependency structures. Journal of the American Statistical "
    "Association 115, 393-402. doi:10.1080/01621459.2018.1554485",
    ("Lundberg et al.", 2020): "From local explanations to global understanding with explainable "
    "AI for trees. Nature Machine Intelligence 2, 56-67. doi:10.1038/s42256-019-0138-9",
    ("Moran", 1950): "Notes on continuous stochastic phenomena. Biometrika 37, 17-23. "
    "doi:10.2307/2332142",
    ("Roberts et al.", 2017): "Cross-validation strategies for data with temporal, spatial, "
    "hierarchical, or phylogenetic structure. Ecography 40, 913-929. doi:10.1111/ecog.02881",
    ("Tettamanzi et al.", 2020): "Possibilistic estimation of distributions to leverage sparse "
    "data in machine learning. doi:10.1007/978-3-030-50146-4_32",
}
_DISTRIBUTIONS = {"sign": "the sign test", "likelihood": "empirical likelihood"}
_LABELS = {
    "tempered": "tempered likelihoods of a normal family, weighted by the size of the sample",
    "sign": "the p-values of the sign test",
    "paper": "the likelihoods of their family of deciles",
    "given": "distributions that the user gave",
}


def methods(valuation: "Valuation", *answers: "pd.DataFrame | Network") -> str:
    """Write what was done to which data, with the sources, the versions and the references.

    It names only what this fit did. The sources are those that the readers recognised, and any in
    ``streets.attrs["sources"]``.

    Parameters
    ----------
    answers
        Further results to describe: those of `partition` by family, scale or metric, of `drivers`
        or `curve` among groups, of `dependencies`, and of ``streets.poss.types()``.

    Examples
    --------
    >>> "placebos" in valuation.methods()
    True
    >>> "k-means" in valuation.methods(valuation.streets.poss.types(3))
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
    paragraphs = [
        [*_data(valuation), *_values(valuation)],
        _possibilistic_model(valuation),
        of_partition(valuation),
        of_effects(valuation),
        list(dict.fromkeys(sentence for each in answers for sentence in of_answer(each))),
        [
            f"The work was done with geoposs {versions['geoposs']} (seed {seed}), on "
            + listed(others),
            credits,
        ],
    ]
    text = [" ".join(f"{sentence}." for sentence in each if sentence) for each in paragraphs]
    cited = [
        f"{authors} ({year}). {work}"
        for (authors, year), work in _REFERENCES.items()
        if any(
            form in each for form in (f"{authors} ({year})", f"{authors}, {year}") for each in text
        )
    ]
    return "\n\n".join([*filter(None, text), "\n".join(["References", *cited])])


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
    adjusted = listed([naming.trait(name) for name in summary["adjusted_for"]])
    day = f" on {date_in_words(summary['date'])}" if summary["date"] else ""
    market = valuation.market
    corrections = market.estimator.corrections
    learners = {
        "a ridge regression on random Fourier features": corrections.interactions is not None,
        "gradient-boosted trees": any(trees.in_streets for trees in corrections.trees),
    }
    corrected = listed([name for name, is_used in learners.items() if is_used])
    of_homes = {
        "the earlier sales at their address": "address" in market.variances.terms,
        "the form and position of their building": corrections.buildings is not None,
        "gradient-boosted trees": any(not trees.in_streets for trees in corrections.trees),
    } | {f"their {naming.trait(each.name)}": True for each in market.assessments}
    own = listed([name for name, is_used in of_homes.items() if is_used])
    return [
        "Log prices were modelled by a linear mixed model with Gaussian fields over the map"
        + (f", with terms for {adjusted}" if adjusted else ""),
        "Smooth effects of the street metrics, shrunk by how well they foretold held-out streets, "
        "were added to it" * bool(np.ptp(market.estimator.explained)),
        corrected and f"The model's left-out errors were corrected by {corrected}",
        own and f"The values of single homes also draw on {own}",
        f"The streets' values are those of a reference {naming.home(summary['home'])}{day}",
        f"Their {percent(summary['level'])} ranges are those of the model's posterior, and the "
        "ranges of single homes were calibrated on left-out sales",
    ]


def _possibilistic_model(valuation: "Valuation") -> list[str]:
    summary, model = valuation.summary, valuation.model
    sentences = [
        "Following Tettamanzi et al. (2020), the adjusted prices were ranked into "
        f"{valuation.parameters['attach']['classes']} classes, and each segment's sales were "
        "pooled with those of the segments that touch it, to give a possibility distribution over "
        f"its median class, by {_DISTRIBUTIONS[valuation.parameters['attach']['method']]}"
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
            f"XGBoost (Chen and Guestrin, 2016) was trained to predict that class from {metrics} "
            f"with the possibilistic loss, whose labels were {_LABELS[model.method]}"
        )
    if "rmsd" in summary and summary.get("scored_here", True):
        sentences.append(
            f"On held-out blocks of {model.settings['block_size']:,.0f} m its error was "
            f"{summary['rmsd']:.2f} classes, against {summary['baseline_rmsd']:.2f} for a constant"
        )
    if "moran_chance_i" in summary:
        sentences.append(
            "Moran's I (Moran, 1950) of the held-out residuals over the street graph was "
            f"{summary['moran_i']:.2f}, where shuffling the sales among segments with like "
            f"predictions gave {summary['moran_chance_i']:.2f} (p = {summary['moran_p']:.3f})"
        )
    if valuation.shap is not None:
        sentences.append("Its predictions were explained by SHAP values (Lundberg et al., 2020)")
    return sentences
