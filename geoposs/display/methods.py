"""A valuation's methods, as a paragraph for a paper or a report."""

from importlib.metadata import version
from typing import TYPE_CHECKING

from geoposs.display.wording import Naming, credits_of, date_in_words, percent
from geoposs.errors import InputError
from geoposs.market.effects.evidence import RISK
from geoposs.market.effects.location import BROAD_METRES
from geoposs.market.effects.placebos import MOVES
from geoposs.metrics import describe
from geoposs.streets.dates import YEAR

if TYPE_CHECKING:
    from geoposs.valuation.valuation import Valuation


def methods(valuation: "Valuation") -> str:
    """Write a paragraph on what was done to which data, with the sources and the versions.

    The sources are those that the readers recognised, and any in ``streets.attrs["sources"]``.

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
    aside = summary.get("rows_set_aside", {}) | summary.get("sales_set_aside", {})
    reasons = "; ".join(f"{reason}: {count:,}" for reason, count in aside.items())
    return [
        f"We valued {summary['segments']:,} street segments from {summary['sales_used']:,} sales"
        f"{when}, each assigned to a segment within {summary['max_distance']:g} m",
        f"Another {sum(aside.values()):,} records were set aside ({reasons})" if aside else "",
    ]


def _values(valuation: "Valuation") -> list[str]:
    summary, naming = valuation.summary, Naming.of(valuation.summary)
    adjusted = _listed([naming.trait(name) for name in summary["adjusted_for"]])
    day = f" on {date_in_words(summary['date'])}" if summary["date"] else ""
    return [
        "Log prices were modelled by a Gaussian field over the map and the street graph"
        + (f", with terms for {adjusted}," if adjusted else "")
        + " and corrected by gradient-boosted trees",
        f"Values are those of a reference {naming.home(summary['home'])}{day}",
        f"Their {percent(summary['level'])} ranges were calibrated on held-out sales",
    ]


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
