"""A valuation's figures in a few sentences, for the terminal, the notebook and the report."""

import textwrap
from collections.abc import Mapping
from html import escape
from typing import TYPE_CHECKING, Any

from geoposs.display.wording import (
    Naming,
    distance,
    money,
    number,
    on_date,
    percent,
    share_and_range,
    signed_percent,
    spelt_out,
)
from geoposs.language import formatted, phrase, say, say_count, translated
from geoposs.market.effects.curves import UNSTABLE
from geoposs.sales.account import column_lines, reading_lines
from geoposs.steps.partition.parts import BEYOND, BOTH, FORM, NEARBY, PLACEBO
from geoposs.valuation.questions.partition import NOTHING_TO_FORETELL, with_partition

if TYPE_CHECKING:
    from geoposs.valuation.valuation import Valuation

Lines = list[tuple[str, str]]

# A rank correlation weaker than this is no direction to speak of.
_CLEAR_TREND = 0.3
_METRICS_SHOWN = 5
_MARGIN, _WIDTH = 16, 100
_PLACED = {
    "point": phrase("by their own point"),
    "address": phrase("by their house number"),
    "street": phrase("by their street"),
    "zone": phrase("by their zone alone"),
}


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
    is_simulated = valuation.parameters.get("simulated")
    return say("Valuation (simulated)") if is_simulated else say("Valuation")


def summary_lines(summary: dict[str, Any]) -> Lines:
    """Pairs of a heading and a sentence. An empty heading continues the one above."""
    parts = (_values, _form, _themes, _data, _update, _classes, _importance)
    return [line for part in parts for line in part(summary)]


def summary_text(summary: dict[str, Any], written: str = "") -> str:
    """With a last line for the files that were `written`."""
    indent = " " * (_MARGIN + 2)
    lines = [
        textwrap.fill(f"{heading:<{_MARGIN - 1}} {text}", _WIDTH, subsequent_indent=indent)
        for heading, text in summary_lines(summary)
    ]
    return "\n".join([*lines, f"{say('Written'):<{_MARGIN}}{written}"] if written else lines)


def holdout_in_words(holdout: Mapping[str, float]) -> str:
    """How far off held-out sales were valued."""
    figures = {key: percent(round(holdout[key], 2)) for key in ("half", "nine_in_ten")}
    if not holdout["years"]:
        return say(
            "As a test, {sales:,} sales were hidden and then valued: half came within {half} of "
            "the price paid, and nine in ten within {nine_in_ten}.",
            sales=holdout["sales"],
            **figures,
        )
    return say_count(
        "As a test, {sales:,} sales of the last month were hidden and then valued: half came "
        "within {half} of the price paid, and nine in ten within {nine_in_ten}, leaving aside the "
        "move of the market as a whole.",
        "As a test, {sales:,} sales of the last {count} months were hidden and then valued: half "
        "came within {half} of the price paid, and nine in ten within {nine_in_ten}, leaving aside "
        "the move of the market as a whole.",
        max(1, round(12 * holdout["years"])),
        sales=holdout["sales"],
        **figures,
    )


def form_in_words(summary: Mapping[str, Any]) -> list[str]:
    """What form explains, from a summary that `with_partition` has completed."""
    if summary.get("no_partition") == NOTHING_TO_FORETELL:
        return [translated(NOTHING_TO_FORETELL)]
    if "partition" not in summary:
        untold = say("These sales cannot show how much the streets' form explains.")
        return [untold] * ("no_partition" in summary)
    found = summary["partition"]
    form, placebo, nearby, both = (
        share_and_range(found[part]) for part in (FORM, PLACEBO, NEARBY, BOTH)
    )
    points = {name: round(100 * found[BEYOND][name]) for name in ("share", "low", "high")}
    return [
        say(
            "The streets' form foretells {form} of the differences in price between streets, in "
            "blocks of {size} whose sales were hidden. The sales around those blocks foretell "
            "{nearby}, and both together {both}.",
            form=form,
            size=distance(summary["partition_block_size"]),
            nearby=nearby,
            both=both,
        ),
        say(
            "Decoy maps, which locate a street as well but describe another, foretell {placebo}. "
            "So form says more than where a street is: it beats them by {share} points ({low} to "
            "{high}).",
            placebo=placebo,
            **points,
        )
        if found[BEYOND]["low"] > 0
        else say(
            "Decoy maps, which locate a street as well but describe another, foretell {placebo}. "
            "Form does not clearly beat them ({share:+} points, from {low:+} to {high:+}), so it "
            "may only tell where a street is.",
            placebo=placebo,
            **points,
        ),
    ]


def driver_in_words(driver: Mapping[str, Any]) -> str:
    """An effect as a comparison of two streets, which cannot be read backwards."""
    sizes = {name: signed_percent(driver[name]) for name in ("low", "high")}
    start, end = (spelt_out(driver[key], driver["unit"]) for key in ("from", "to"))
    words = sizes | {"label": translated(driver["label"]), "start": start, "end": end}
    words["size"] = formatted(abs(driver["effect"]) / 100, ".1%")
    sentence = (
        say(
            "{label}: the same home is worth {size} more with {end} than with {start} "
            "(range {low} to {high}).",
            **words,
        )
        if driver["effect"] > 0
        else say(
            "{label}: the same home is worth {size} less with {end} than with {start} "
            "(range {low} to {high}).",
            **words,
        )
    )
    if driver.get("verdict") != UNSTABLE:
        return sentence
    warning = say("This link is unstable: it depends on which districts or years are used.")
    return f"{sentence} {warning}"


def detectable_in_words(summary: Mapping[str, Any]) -> str:
    if not summary.get("detectable"):
        return ""
    return say(
        "For a typical measure, these sales would probably have shown an effect of {size}% or "
        "more.",
        size=number(summary["detectable"], 2),
    )


def placed_in_words(counts: dict[str, int]) -> str:
    return ", ".join(
        f"{formatted(count, ',')} {translated(_PLACED[way])}" for way, count in counts.items()
    )


def _values(summary: dict[str, Any]) -> Lines:
    if "typical_value" not in summary:
        return []
    naming, currency = Naming.of(summary), summary.get("currency") or ""
    typical = money(summary["typical_value"], currency)
    if summary["per_area"]:
        typical = say("{amount} per {unit}", amount=typical, unit=naming.unit_in_words)
    ends = {"low": number(summary["cheap_value"]), "high": money(summary["dear_value"], currency)}
    spread = (
        say("Eight streets in ten lie between {low} and {high}.", **ends)
        if summary.get("deciles_of") == "streets"
        else say("Eight segments in ten lie between {low} and {high}.", **ends)
    )
    reach = say(
        "The {level} range of a segment's typical price usually reaches about {reach} to each "
        "side, and further up than down.",
        level=percent(summary["level"]),
        reach=percent(round(summary["typical_range"], 2)),
    )
    lines = [
        (say("Reference home"), on_date(naming.home(summary["home"]), summary["date"])),
        (
            say("Typical rent") if summary.get("rents") else say("Typical value"),
            f"{typical}. {spread}",
        ),
        (say("How sure"), reach),
        (say("Single homes"), holdout_in_words(summary["trial"])),
    ]
    if summary.get("rents"):
        rents = say("The prices given are rents, so every value is a rent too.")
        lines.insert(0, (say("Rents"), rents))

    def traits(key: str) -> str:
        return ", ".join(map(naming.trait, summary.get(key) or ()))

    if names := traits("assessments"):
        lines.append((say("For homes only"), say("{traits}, as an assessed value", traits=names)))
    if names := traits("adjusted_for"):
        lines.append((say("Adjusted for"), names))
    if names := traits("not_adjusted_for"):
        lacking = say("{traits}, which the sales lack or do not differ in", traits=names)
        lines.append((say("Not adjusted"), lacking))
    return lines


def _form(summary: dict[str, Any]) -> Lines:
    error = summary.get("no_partition", NOTHING_TO_FORETELL)
    return _listed(say("Form"), form_in_words(summary) if error == NOTHING_TO_FORETELL else [error])


def _themes(summary: dict[str, Any]) -> Lines:
    if "themes" not in summary:
        return []
    drivers = [each for theme in summary["themes"] for each in (theme, *theme.get("others", []))]
    count, tested = len(summary["themes"]), summary["themes_tested"]
    found = [
        say_count(
            "{count} of the {tested} themes beats its placebos between close neighbours.",
            "{count} of the {tested} themes beat their placebos between close neighbours.",
            count,
            tested=tested,
        )
        if count
        else say(
            "None of the {tested} themes beat their placebos between close neighbours.",
            tested=tested,
        )
    ]
    if joint := ", ".join(map(translated, summary.get("joint_themes") or ())):
        found.append(
            say("These pass only as a whole, with no one metric to quote: {themes}.", themes=joint)
        )
    tested = " ".join([*found, detectable_in_words(summary)]).strip()
    return _listed(say("Top drivers"), [*map(driver_in_words, drivers), tested])


def _segments(summary: dict[str, Any]) -> str:
    if "segments_fronted" in summary:
        return say(
            "{segments:,}, of which {segments_fronted:,} can have homes and "
            "{segments_with_own_sales:,} have a sale of their own",
            **summary,
        )
    if "sales_used" in summary:
        return say("{segments:,}, of which {segments_with_sales:,} have a pooled sale", **summary)
    return formatted(summary["segments"], ",")


def _data(summary: dict[str, Any]) -> Lines:
    lines = [(say("Segments"), _segments(summary))]
    if "sales_used" in summary:
        is_mixed = set(summary.get("placed_by", ())) - {"point"}
        used = formatted(summary["sales_used"], ",")
        if "max_distance" in summary and not is_mixed:
            used = say("{sales_used:,}, each within {max_distance:g} m of a street", **summary)
        lines.append((say("Sales used"), used))
        if plots := summary.get("plots_used"):
            lines.append((say("Plots used"), say("{plots:,}, for the value of land", plots=plots)))
        lines += [(say("Placed"), placed_in_words(summary["placed_by"]))] if is_mixed else []
        lines += reading_lines(summary["reading"], counts=False) if "reading" in summary else []
    if "rows_read" in summary:
        rows = formatted(summary["rows_read"], ",")
        if summary["rows_merged"]:
            rows = say(
                "{rows_read:,}, of which {rows_merged:,} are annexes or land, part of another sale",
                **summary,
            )
        lines.append((say("Rows read"), rows))
    reasons = [
        f"{formatted(count, ',')}  {translated(reason)}"
        for key in ("rows_set_aside", "sales_set_aside")
        for reason, count in summary.get(key, {}).items()
    ]
    lines += _listed(say("Set aside"), reasons) + column_lines(summary.get("columns", []))
    if "metrics" in summary:
        metrics = str(summary["metrics"])
        if summary["metrics_left_out"]:
            metrics = say(
                "{metrics}; {metrics_left_out} more need other layers (see `geoposs metrics`)",
                **summary,
            )
        lines.append((say("Metrics"), metrics))
    return lines


def _update(summary: dict[str, Any]) -> Lines:
    if not (update := summary.get("update")):
        return []
    told = [
        say(
            "{added:,} sales were added, {corrected:,} corrected, and {known:,} known already.",
            **update,
        )
    ]
    if count := update.get("withdrawn"):
        told.append(say_count("{count} was withdrawn.", "{count} were withdrawn.", count))
    if update.get("unexplained"):  # as an update by 0.3 left them
        told.append(say("The drivers were tested without the last {unexplained:,}.", **update))
    return [(say("Last update"), " ".join(told))]


def _classes(summary: dict[str, Any]) -> Lines:
    lines = []
    if "rmsd" in summary:
        error = say(
            "{rmsd:.2f} classes from the metrics alone, against {baseline_rmsd:.2f} for predicting "
            "the mean",
            **summary,
        )
        if not summary.get("scored_here", True):
            error = say("{error}, where the model was trained", error=error)
        lines.append((say("Held-out error"), error))
    if "moran_i" in summary:
        test = say("{moran_i:.2f} for the held-out residuals", **summary)
        if "moran_chance_i" in summary:
            test = say(
                "{moran_i:.2f} for the held-out residuals, where shuffled sales give "
                "{moran_chance_i:.2f}",
                **summary,
            )
        if "moran_p" in summary:
            test += f" (p = {formatted(summary['moran_p'], '.3f')})"
        lines.append((say("Moran's I"), test))
    if count := summary.get("unfamiliar_segments"):
        unlike = say_count(
            "{count} segment is unlike any that the model learned from",
            "{count} segments are unlike any that the model learned from",
            count,
        )
        lines.append((say("Unfamiliar"), unlike))
    return lines


def _direction(trend: float) -> str:
    if abs(trend) < _CLEAR_TREND:
        return say("no single direction")
    return say("more is dearer") if trend > 0 else say("more is cheaper")


def _importance(summary: dict[str, Any]) -> Lines:
    """What the model leans on, which is shown only where no driver could be tested."""
    texts = [
        say(
            "{effect:.2f} classes  {label}: {direction}",
            effect=metric["effect"],
            label=translated(metric["label"]),
            direction=_direction(metric["trend"]),
        )
        for metric in summary.get("importance", [])[:_METRICS_SHOWN]
        if "themes" not in summary
    ]
    if texts:
        texts.append(
            say("These are not tested against placebos, and may only stand in for location.")
        )
    links = [" - ".join(map(translated, edge)) for edge in summary.get("dependencies", [])]
    return _listed(say("Importance"), texts) + _listed(say("Dependencies"), links)


def _listed(heading: str, texts: list[str]) -> Lines:
    return [("" if position else heading, text) for position, text in enumerate(texts)]
