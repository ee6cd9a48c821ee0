"""A result's figures in a few lines that a person can read."""

from typing import Any

# A rank correlation weaker than this is no direction to speak of.
_CLEAR_TREND = 0.3
_DRIVERS_SHOWN = 5


def summary_lines(summary: dict[str, Any]) -> list[tuple[str, str]]:
    """Pairs of a heading and a sentence. An empty heading continues the one above."""
    return [*_data(summary), *_metrics(summary), *_accuracy(summary), *_drivers(summary)]


def summary_text(summary: dict[str, Any]) -> str:
    return "\n".join(f"{heading:<16}{text}" for heading, text in summary_lines(summary))


def direction(trend: float) -> str:
    if abs(trend) < _CLEAR_TREND:
        return "no single direction"
    return "more is dearer" if trend > 0 else "more is cheaper"


def _data(summary: dict[str, Any]) -> list[tuple[str, str]]:
    segments = f"{summary['segments']:,}"
    if "sales_used" not in summary:
        return [("Segments", segments)]
    lines = [
        ("Segments", f"{segments}, of which {summary['segments_with_sales']:,} have a pooled sale"),
        ("Sales used", f"{summary['sales_used']:,}"),
    ]
    if "rows_read" in summary:
        lines.append(("Rows read", f"{summary['rows_read']:,}"))
    if summary.get("rows_merged"):
        lines.append(
            ("", f"{summary['rows_merged']:,} are annexes or land, part of another row's sale")
        )
    reasons = [*summary.get("rows_set_aside", {}).items(), *summary["sales_set_aside"].items()]
    return lines + _listed("Set aside", [f"{count:,}  {reason}" for reason, count in reasons])


def _metrics(summary: dict[str, Any]) -> list[tuple[str, str]]:
    if "metrics" not in summary:
        return []
    left_out = summary["metrics_left_out"]
    more = f"; {left_out} more need other layers (see `geoposs metrics`)" if left_out else ""
    return [("Metrics", f"{summary['metrics']}{more}")]


def _accuracy(summary: dict[str, Any]) -> list[tuple[str, str]]:
    lines = []
    if "rmsd" in summary:
        lines += _listed(
            "Held-out error",
            [
                f"{summary['rmsd']:.2f} classes, against {summary['baseline_rmsd']:.2f} "
                "for predicting the mean",
                f"(RMSD on {summary['scored_segments']:,} segments of the training area with "
                f"{summary['scored_from_sales']}+ pooled sales)",
            ],
        )
    tests = {"moran": "held-out residuals", "own_moran": "the same, from unpooled sales"}
    lines += _listed(
        "Moran's I",
        [
            f"{summary[f'{key}_i']:.2f} (p = {summary[f'{key}_p']:.3f}) for {what}"
            for key, what in tests.items()
            if f"{key}_i" in summary
        ],
    )
    if summary.get("unfamiliar_segments"):
        count = summary["unfamiliar_segments"]
        lines.append(
            ("Unfamiliar", f"{count:,} segments are unlike any that the model learned from")
        )
    return lines


def _drivers(summary: dict[str, Any]) -> list[tuple[str, str]]:
    links = [" - ".join(edge) for edge in summary.get("dependencies", [])]
    return _listed(
        "Top drivers",
        [
            f"{driver['effect']:.2f} classes  {driver['label']}: {direction(driver['trend'])}"
            for driver in summary.get("drivers", [])[:_DRIVERS_SHOWN]
        ],
    ) + _listed("Dependencies", links)


def _listed(heading: str, texts: list[str]) -> list[tuple[str, str]]:
    return [("" if position else heading, text) for position, text in enumerate(texts)]
