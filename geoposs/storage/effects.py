"""The metrics' effects as named parts."""

from typing import Any

from geoposs.market.effects.effects import Effect, Effects

_OF_AN_EFFECT = "name low high shape slope error freedom p_value distinct supported"


def described_effects(effects: Effects) -> dict[str, Any]:
    names = _OF_AN_EFFECT.split()
    return {
        "metrics": [{name: getattr(each, name) for name in names} for each in effects.metrics],
        "correlation": effects.correlation,
        "directions": effects.directions,
    }


def restored_effects(stored: dict[str, Any]) -> Effects:
    metrics = [
        Effect(*(each[name] for name in _OF_AN_EFFECT.split())) for each in stored["metrics"]
    ]
    return Effects(metrics, stored["correlation"], stored["directions"])
