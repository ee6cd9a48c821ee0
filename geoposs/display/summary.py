"""A valuation's figures in a few lines that a person can read."""

import textwrap
from html import escape
from typing import TYPE_CHECKING, Any

from geoposs.display.answers.partition import story
from geoposs.display.wording import Naming, date_in_words, number, percent, span
from geoposs.market.effects.curves import SUPPORTED
from geoposs.sales.account import column_lines, reading_lines
from geoposs.valuation.questions.partition import with_partition

if TYPE_CHECKING:
    from geoposs.valuation.valuation import Valuation

Lines = list[tuple[str, str]]

# A rank correlation weaker than this is no direction to speak of.
_CLEAR_TREND = 0.3
_METRICS_SHOWN = 5
_MARGIN, _WIDTH = 16, 100


def as_text(valuation: "Valuation") -> str:
    return f"{_heading(valuation)}\n{summary_text(with_partition(valuation))}"


def as_html(valuation: "Valuation") -> str:
    left = 'style="text-align: left"'
    rows = "".join(
        f"<tr><th {left}>{escape(heading)}</th><td {left}>{escape(text)}</td></tr>"
        for heading, text in summary_lines(with_partition(valuation))
    )
    return f"<table><caption {left}>{_heading(valuation)}</caption>{rows}</table>"


def _heading(valuation: "Valuation") -> str:
    return "Valuation" + " (simulated)" * bool(valuation.parameters.get("simulated"))


def summary_lines(summary: dict[str, Any]) -> Lines:
    """Pairs of a heading and a sentence. An empty heading continues the one above."""
    parts = (_values, _form, _themes, _data, _update, _classes, _importance)
    return [line for part in parts for line in part(summary)]


def summary_text(summary: dict[str, Any]) -> str:
    return "\n".join(
        textwrap.fill(f"{heading:<{_MARGIN}}{text}", _WIDTH, subsequent_indent=" " * (_MARGIN + 2))
        for heading, text in summary_lines(summary)
    )


def _update(summary: dict[str, Any]) -> Lines:
    if "update" not in summary:
        return []
    told = "{added:,} sales were added, {corrected:,} corrected, and {known:,} known already."
    if summary["update"].get("withdrawn"):
        told += " {withdrawn:,} were withdrawn."
    if summary["update"].get("unexplained"):  # as an update by 0.3 left them
        told += " The drivers were tested without the last {unexplained:,}."
    return [("Last update", told.format(**summary["update"]))]


def _direction(trend: float) -> str:
    if abs(trend) < _CLEAR_TREND:
        return "no single direction"
    return "more is dearer" if trend > 0 else "more is cheaper"


def _holdout_in_words(holdout: dict[str, float]) -> str:
    """How far off held-out sales were valued."""
    errors = (
        f"half were valued within {percent(round(holdout['half'], 2))} of their price, "
        f"and nine in ten within {percent(round(holdout['nine_in_ten'], 2))}"
    )
    if not holdout["years"]:
        return f"Of {holdout['sales']:,} sales that were held out, {errors}."
    months = max(1, round(12 * holdout["years"]))
    return (
        f"When {holdout['sales']:,} sales of the last {months} months were held out, {errors}, "
        "leaving aside the move of the market as a whole."
    )


def placed_in_words(counts: dict[str, int]) -> str:
    ways = {
        "point": "by their own point",
        "address": "by their house number",
        "street": "by their street",
        "zone": "by their zone alone",
    }
    return ", ".join(f"{count:,} {ways[way]}" for way, count in counts.items())


def _values(summary: dict[str, Any]) -> Lines:
    if "typical_value" not in summary:
        return []

    def money(key: str) -> str:
        return f"{number(summary[key])} {summary.get('currency', '')}".strip()

    when = f", on {date_in_words(summary['date'])}" if summary["date"] else ""
    naming = Naming.of(summary)
    unit = f" per {naming.unit}" if summary["per_area"] else ""
    ranked = summary.get("deciles_of", "segments")
    lines = [
        ("Reference home", f"{naming.home(summary['home'])}{when}"),
        (
            "Typical rent" if summary.get("rents") else "Typical value",
            f"{money('typical_value')}{unit}. Eight {ranked} in ten lie between "
            f"{number(summary['cheap_value'])} and {money('dear_value')}.",
        ),
        (
            "How sure",
            f"The {percent(summary['level'])} range of a segment's typical price usually reaches "
            f"{percent(round(summary['typical_range'], 2))} to each side.",
        ),
        ("Single homes", _holdout_in_words(summary["trial"])),
    ]
    if summary.get("assessments"):
        assessed = ", ".join(map(naming.trait, summary["assessments"]))
        lines.append(("For homes only", f"{assessed}, as an assessed value"))
    if summary.get("rents"):
        lines.insert(0, ("Rents", "The prices given are rents, so every value is a rent too."))
    for heading, key in (("Adjusted for", "adjusted_for"), ("Not adjusted", "not_adjusted_for")):
        if names := ", ".join(map(naming.trait, summary[key])):
            reason = ", which the sales lack or do not differ in" if key.startswith("not") else ""
            lines.append((heading, f"{names}{reason}"))
    return lines


def _form(summary: dict[str, Any]) -> Lines:
    return _listed("Form", story(summary))


def between_neighbours(summary: dict[str, Any]) -> str:
    """What the test of drivers found, and what it could have found."""
    count, joint = len(summary["themes"]), summary.get("joint_themes")
    sentences = [
        f"{count or 'None'} of the {summary['themes_tested']} themes beat their placebos between "
        "close neighbours.",
        joint and f"These pass only as a whole, with no one metric to quote: {', '.join(joint)}.",
        summary.get("detectable")
        and "For a typical metric, these sales would probably have shown an effect of "
        f"{number(summary['detectable'], 2)}% or more.",
    ]
    return " ".join(filter(None, sentences))


def _themes(summary: dict[str, Any]) -> Lines:
    if "themes" not in summary:
        return []
    texts = [
        f"{theme['theme']}: {each['effect']:+.1f}% ({each['low']:+.1f}% to {each['high']:+.1f}%) "
        f"as {each['label'][:1].lower()}{each['label'][1:]} goes "
        + span(each["from"], each["to"], each["unit"])
        + f" ({each['verdict']})" * (each.get("verdict", SUPPORTED) != SUPPORTED)
        for theme in summary["themes"]
        for each in (theme, *theme.get("others", []))
    ]
    return _listed("Top drivers", [*texts, between_neighbours(summary)])


def _data(summary: dict[str, Any]) -> Lines:
    segments = f"{summary['segments']:,}"
    if "segments_fronted" in summary:
        segments += (
            f", of which {summary['segments_fronted']:,} can have homes and "
            f"{summary['segments_with_own_sales']:,} have a sale of their own"
        )
    elif "sales_used" in summary:
        segments += f", of which {summary['segments_with_sales']:,} have a pooled sale"
    lines = [("Segments", segments)]
    if "sales_used" in summary:
        is_mixed = set(summary.get("placed_by", ())) - {"point"}
        near = (
            f", each within {summary['max_distance']:g} m of a street"
            if "max_distance" in summary and not is_mixed
            else ""
        )
        lines.append(("Sales used", f"{summary['sales_used']:,}{near}"))
        if plots := summary.get("plots_used"):
            lines.append(("Plots used", f"{plots:,}, for the value of land"))
        lines += [("Placed", placed_in_words(summary["placed_by"]))] if is_mixed else []
        lines += reading_lines(summary["reading"], counts=False) if "reading" in summary else []
    if "rows_read" in summary:
        merged = f", of which {summary['rows_merged']:,} are annexes or land, part of another sale"
        lines.append(
            ("Rows read", f"{summary['rows_read']:,}{merged * bool(summary['rows_merged'])}")
        )
    reasons = [
        *summary.get("rows_set_aside", {}).items(),
        *summary.get("sales_set_aside", {}).items(),
    ]
    lines += _listed("Set aside", [f"{count:,}  {reason}" for reason, count in reasons])
    lines += column_lines(summary.get("columns", []))
    if "metrics" in summary:
        left_out = summary["metrics_left_out"]
        more = f"; {left_out} more need other layers (see `geoposs metrics`)" if left_out else ""
        lines.append(("Metrics", f"{summary['metrics']}{more}"))
    return lines


def _classes(summary: dict[str, Any]) -> Lines:
    lines = []
    if "rmsd" in summary:
        error = (
            f"{summary['rmsd']:.2f} classes from the metrics alone, against "
            f"{summary['baseline_rmsd']:.2f} for predicting the mean"
        )
        where = "" if summary.get("scored_here", True) else ", where the model was trained"
        lines.append(("Held-out error", error + where))
    if "moran_i" in summary:
        test = f"{summary['moran_i']:.2f} for the held-out residuals"
        if "moran_chance_i" in summary:
            test += f", where shuffled sales give {summary['moran_chance_i']:.2f}"
        if "moran_p" in summary:
            test += f" (p = {summary['moran_p']:.3f})"
        lines.append(("Moran's I", test))
    if count := summary.get("unfamiliar_segments"):
        some = "1 segment is" if count == 1 else f"{count:,} segments are"
        lines.append(("Unfamiliar", f"{some} unlike any that the model learned from"))
    return lines


def _importance(summary: dict[str, Any]) -> Lines:
    """What the model leans on, which is shown only where no driver could be tested."""
    texts = [
        f"{metric['effect']:.2f} classes  {metric['label']}: {_direction(metric['trend'])}"
        for metric in summary.get("importance", [])[:_METRICS_SHOWN]
        if "themes" not in summary
    ]
    texts += ["These are not tested against placebos, and may only stand in for location."] * bool(
        texts
    )
    links = [" - ".join(edge) for edge in summary.get("dependencies", [])]
    return _listed("Importance", texts) + _listed("Dependencies", links)


def _listed(heading: str, texts: list[str]) -> Lines:
    return [("" if position else heading, text) for position, text in enumerate(texts)]
