"""What goes with the price once location is taken out, by the test that `drivers` makes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from geoposs.market.effects.curves import Effects
from geoposs.market.effects.finding import find_effects
from geoposs.possibility.families import normal_scores

# Classes are read as log prices with this deviation, which is usual within a city.
_DEVIATION = 0.3
_NEIGHBOURS, _NEAR_METRES = 30, 150


@dataclass(frozen=True)
class PriceLinks:
    """`drivers` has the stable ones, the strongest first, each with its stability in space.

    `relatives` act through a driver, and the `unstable` drivers get no edge.
    `location` is what each segment's surroundings add, in deviations of the prices.
    """

    drivers: dict[str, float]
    relatives: dict[str, str]
    location: np.ndarray
    unstable: Sequence[str] = ()


def sales_of_classes(own: np.ndarray) -> pd.DataFrame:
    """Sales as `Sample` takes them, from each segment's count in each price class."""
    segment, price_class = np.divmod(np.repeat(np.arange(own.size), own.ravel()), own.shape[1])
    price = _DEVIATION * normal_scores(own.shape[1])[price_class]
    return pd.DataFrame({"segment": segment, "address": np.arange(len(price)), "price": price})


def price_links(
    metrics: pd.DataFrame, xy: np.ndarray, sales: pd.DataFrame, known: Effects | None
) -> PriceLinks:
    """Test the `metrics`, unless their effects are `known` already."""
    if sales.empty:
        return PriceLinks({}, {}, np.zeros(len(xy)))
    effects = known or find_effects(metrics, xy, sales, {})
    curves = effects.curves
    drivers = sorted(effects.supported, key=lambda name: curves[name].p_value)
    explained = effects.contributions(metrics, np.ones(len(xy))).sum(axis=1).to_numpy()
    rest = (sales["price"] - explained[sales["segment"]]).groupby(sales["segment"]).mean()
    return PriceLinks(
        {name: curves[name].stability[0] for name in drivers if name not in effects.unstable},
        {name: curve.relative for name, curve in curves.items() if curve.relative},
        (_around(rest, xy) / max(sales["price"].std(ddof=0), 1e-9)).round(2),
        effects.unstable,
    )


def _around(values: pd.Series, xy: np.ndarray) -> np.ndarray:
    """At each place, the mean of the nearest `values`, less the mean of all."""
    count = min(_NEIGHBOURS, len(values))
    metres, nearest = KDTree(xy[values.index]).query(xy, [*range(1, count + 1)])
    weights = (metres + _NEAR_METRES) ** -1.0
    weights += 1e-9 - weights[:, -1:]  # so that a tie for the last place does not matter
    return np.average(values.to_numpy()[nearest], axis=1, weights=weights) - values.mean()
