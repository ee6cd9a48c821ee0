"""The metrics' curves as named parts."""

from typing import Any

import numpy as np

from geoposs.market.effects.curves import Curve, Effects

_FACTS = ("start", "end", "supported", "verdict", "p_value", "relative", "detectable")
_ARRAYS = {"knots": np.float64, "heights": np.float64, "errors": np.float32}


def described_effects(effects: Effects) -> dict[str, Any]:
    """Each array holds the numbers of all the curves, one after another."""
    curves = [
        {"name": name, "knots": len(curve.knots), "sources": curve.errors.shape[1]}
        | {fact: getattr(curve, fact) for fact in (*_FACTS, "stability")}
        for name, curve in effects.curves.items()
    ]
    arrays = {
        part: np.concatenate(
            [[], *(getattr(curve, part).ravel() for curve in effects.curves.values())], dtype=kind
        )
        for part, kind in _ARRAYS.items()
    }
    return {"curves": curves, "directions": effects.directions, "themes": effects.themes, **arrays}


def restored_effects(stored: dict[str, Any]) -> Effects:
    curves, knot, cell = {}, 0, 0
    for each in stored["curves"]:
        count, sources = each["knots"], each["sources"]
        curves[each["name"]] = Curve(
            stored["knots"][knot : knot + count],
            stored["heights"][knot : knot + count],
            stored["errors"][cell : cell + count * sources].reshape(count, sources),
            stability=tuple(each["stability"]),
            **{fact: each[fact] for fact in _FACTS},
        )
        knot, cell = knot + count, cell + count * sources
    return Effects(curves, stored["directions"], stored["themes"])
