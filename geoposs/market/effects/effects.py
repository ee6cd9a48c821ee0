"""Each metric's effect on the log price with location taken out, tested against placebo maps.

A smooth surface is removed from the price and from every metric, and what is left is related
(Spatial+: Dupont, Wood and Augustin, 2022). Metrics are then admitted one at a time.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from geoposs.market.effects.placebo_test import PlaceboTest
from geoposs.market.effects.surface import PLACEBO_METRES, Surface, placebo_maps
from geoposs.streets.blocks import spatial_blocks

# The share of supported metrics that may be expected to be false.
FALSE_SHARE = 0.05
# A metric that location explains all but this share of could hide a large effect from the test.
LEAST_DISTINCT = 0.1
_SHAPES: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "straight": lambda u: u,
    "root": np.sqrt,
    "log": lambda u: np.log(u + 0.03),
}
# Two real drivers are each other's noise, so metrics are let in easily, and judged together.
_PROBATION = 0.02
_FEWEST_SEGMENTS, _MOST_SEGMENTS = 30, 40_000
_SAMPLED_METRES = 4_000


@dataclass(frozen=True)
class Effect:
    """One metric's `slope` on its shaped values, with every other supported metric held fixed."""

    name: str
    low: float
    high: float
    shape: str
    slope: float = 0.0
    error: float = np.inf
    freedom: float = 1.0
    p_value: float = 1.0
    distinct: float = 0.0  # the share of its variation that location does not explain
    supported: bool = False

    def shaped(self, values: pd.Series | np.ndarray) -> np.ndarray:
        """On the scale on which its effect is a straight line. Beyond what was seen, it is flat."""
        numbers = pd.Series(values).to_numpy(float, na_value=np.nan)
        numbers = np.where(np.isfinite(numbers), numbers, np.nan).clip(self.low, self.high)
        return _SHAPES[self.shape]((numbers - self.low) / ((self.high - self.low) or 1))


@dataclass(frozen=True)
class Effects:
    """`correlation` is that of the supported slopes' errors, in the order of `supported`."""

    metrics: list[Effect]
    correlation: np.ndarray
    directions: dict[str, int]

    @property
    def supported(self) -> list[Effect]:
        return [effect for effect in self.metrics if effect.supported]

    def contributions(self, streets: pd.DataFrame, weight: np.ndarray) -> pd.DataFrame:
        """What each supported metric adds to a street's log price, beside the weighted mean's."""
        columns = {}
        for effect in self.supported:
            shaped = effect.shaped(streets[effect.name])
            known = ~np.isnan(shaped)
            usual = np.average(shaped[known], weights=weight[known])
            columns[effect.name] = np.nan_to_num(effect.slope * (shaped - usual))
        return pd.DataFrame(columns, streets.index, dtype=float)


def find_effects(
    metrics: pd.DataFrame,
    xy: np.ndarray,
    price: np.ndarray,
    variance: np.ndarray,
    directions: Mapping[str, int],
    seed: int,
) -> Effects:
    """Test numeric `metrics` on segments with sales, whose mean log `price` has that `variance`."""
    rng = np.random.default_rng(seed)
    rows = _sample(xy, rng)
    metrics, xy, price = metrics.iloc[rows], xy[rows], price[rows]
    effects = [_untested(values) for _, values in metrics.items()]
    known = metrics.notna().sum().to_numpy()
    testable = [
        at
        for at, each in enumerate(effects)
        if each.high > each.low and known[at] >= _FEWEST_SEGMENTS
    ]
    if not testable:
        return Effects(effects, np.eye(0), dict(directions))
    candidates = [effects[at] for at in testable]
    signs = np.array([directions.get(each.name, 0) for each in candidates])
    surface, block = (
        Surface(xy, price, variance[rows], rng),
        spatial_blocks(xy, np.ones(len(xy), bool))[0],
    )
    placebos = [placebo_maps(xy, metres, rng) for metres in PLACEBO_METRES]

    def maps_of(some: list[Effect]) -> np.ndarray:
        return np.column_stack([each.shaped(metrics[each.name]) for each in some])

    def reshape(test: PlaceboTest, admitted: list[int], chosen: list[int]) -> None:
        """Give each the shape that fits it best. Choosing before the test would flatter it."""
        for at in admitted:
            shapes = [replace(candidates[at], shape=shape) for shape in _SHAPES]
            versions = test.left_of(maps_of(shapes))[0]
            best = test.gain(versions, [other for other in chosen if other != at]).argmax()
            candidates[at], test.maps[:, at] = shapes[best], versions[:, best]

    fine = PlaceboTest(surface, price, maps_of(candidates), placebos, block)
    chosen = _admitted(fine, [], np.ones(len(signs), bool), signs, reshape)
    found = fine.slopes(chosen)

    # The fine test is blind to smooth metrics. They are tried again under a stiffer surface, but
    # only where the fine test could not have seen an effect of the size that is claimed.
    surface.stiffen()
    broad = PlaceboTest(surface, price, maps_of(candidates), placebos, block)
    claimed = broad.slopes(chosen).slope
    agrees = np.abs(claimed - found.slope) < 2 * found.error
    agrees |= np.sign(claimed) * found.slope > 2 * found.error
    smooth = _admitted(broad, chosen, (fine.distinct < LEAST_DISTINCT) & agrees, signs, reshape)
    if smooth:  # whatever only stood in for those drops out
        kept = _admitted(fine, smooth, np.isin(range(len(signs)), chosen), signs, lambda *_: None)
        chosen, found = kept, fine.slopes(smooth + kept)
    for whole, part in zip(found, broad.slopes(chosen + smooth), strict=True):
        whole[..., smooth] = part[..., smooth]

    p_values = found.p_value
    for at, position in enumerate(testable):
        effects[position] = replace(
            candidates[at],
            slope=float(found.slope[at]),
            error=float(found.error[at]),
            freedom=float(found.freedom[at]),
            p_value=float(p_values[at]),
            distinct=float(fine.distinct[at]),
            supported=at in chosen + smooth,
        )
    influence = found.influence[:, sorted(chosen + smooth)]
    influence = influence / np.linalg.norm(influence, axis=0).clip(1e-300)
    return Effects(effects, influence.T @ influence, dict(directions))


def _admitted(
    test: PlaceboTest,
    earlier: list[int],
    eligible: np.ndarray,
    signs: np.ndarray,
    reshape: Callable[[PlaceboTest, list[int], list[int]], None],
) -> list[int]:
    """Add the metric that explains most while one passes, then drop those made needless."""
    admitted: list[int] = []

    def p_values() -> np.ndarray:
        found = test.slopes(earlier + admitted)
        return np.where(eligible & (found.slope * signs >= 0), found.p_value, 1)

    def threshold() -> float:  # Benjamini and Hochberg's
        return FALSE_SHARE * (len(earlier) + len(admitted)) / len(signs)

    test.calibrate(earlier)
    while True:
        passes = p_values() <= max(threshold(), _PROBATION)
        passes[earlier + admitted] = False
        if not passes.any():
            break
        admitted.append(int(np.argmax(passes * test.gain(test.maps, earlier + admitted))))
        reshape(test, admitted[-1:], earlier + admitted)
    while admitted:
        test.calibrate(earlier + admitted)
        if (left := p_values()[admitted]).max() <= threshold():
            break
        admitted.pop(int(left.argmax()))
    return admitted


def _untested(values: pd.Series) -> Effect:
    """With the shape that makes it least lopsided, which is chosen without looking at prices."""
    numbers = values.astype(float)[np.isfinite(values.astype(float))]
    low, high = numbers.quantile([0.002, 0.998]) if len(numbers) else (0.0, 0.0)
    versions = [Effect(values.name, float(low), float(high), shape) for shape in _SHAPES]
    return min(versions, key=lambda each: round(abs(pd.Series(each.shaped(numbers)).skew()), 6))


def _sample(xy: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """All the rows or, in a region, those of whole districts drawn at random."""
    district = pd.factorize(np.floor(xy / _SAMPLED_METRES) @ [1, 1j])[0]
    return np.sort(
        np.argsort(rng.permutation(district.max() + 1)[district], kind="stable")[:_MOST_SEGMENTS]
    )
