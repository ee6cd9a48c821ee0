"""The effects of GeoPackage format 2, each a slope on one of three shapes, as curves."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtrit

from geoposs.streets.frontage import is_fronted

# Each shape on a metric scaled from 0 to 1, and its inverse.
_SHAPES: dict[str, Any] = {
    "straight": (lambda u: u, lambda s: s),
    "root": (np.sqrt, np.square),
    "log": (lambda u: np.log(u + 0.03), lambda s: np.exp(s) - 0.03),
}
# Enough for a supported curve to keep every street's reasons to a millionth of its value.
_KNOTS = {True: 2_000, False: 200}
_VERDICTS = {
    (True, False): "supported",
    (True, True): "supported, but smooth",
    (False, False): "not detected",
    (False, True): "indistinguishable from location",
}


def as_curves(old: dict[str, Any], streets: pd.DataFrame, level: float) -> dict[str, Any]:
    """Errors had Student's distribution, so they are widened to give the same range at `level`."""
    count = sum(each["supported"] for each in old["metrics"])
    sizes, vectors = np.linalg.eigh(np.reshape(old["correlation"], (count, count)))
    shared, fronted = iter(vectors * np.sqrt(sizes.clip(0))), streets[is_fronted(streets)]
    curves, arrays = [], []
    for each in old["metrics"]:
        low, high, supported = each["low"], each["high"], bool(each["supported"])
        error = np.inf if each["error"] is None else float(each["error"])
        forth, back = _SHAPES[each["shape"]]
        is_bent = np.isfinite(error) and each["shape"] != "straight"
        shaped = np.linspace(forth(0), forth(1), _KNOTS[supported] if is_bent else 2)
        sources, verdict = np.empty(0), "too little variation to test"
        if np.isfinite(error):
            widening = stdtrit(each["freedom"], (1 + level) / 2) / ndtri((1 + level) / 2)
            sources = error * widening * (next(shared) if supported else np.ones(1))
            verdict = _VERDICTS[supported, each["distinct"] < 0.1]
        values = fronted.get(each["name"], pd.Series()).astype(float).dropna()
        start, end = values.quantile([0.1, 0.9], interpolation="nearest") if len(values) else (0, 0)
        curves.append(
            {"name": each["name"], "knots": len(shaped), "sources": len(sources)}
            | dict(
                zip(("start", "end"), (low, high) if start == end else (start, end), strict=True)
            )
            | {"supported": supported, "verdict": verdict, "p_value": each["p_value"]}
            | {"relative": None}
        )
        knots = low + ((high - low) or 1) * back(shaped)
        arrays.append(
            (knots, each["slope"] * shaped, np.outer(shaped - shaped[0], sources).ravel())
        )
    joined = {
        name: np.concatenate([[], *(each[at] for each in arrays)])
        for at, name in enumerate(("knots", "heights", "errors"))
    }
    return {"curves": curves, "directions": old["directions"], **joined}
