"""Fitting the metrics' curves together with location, and deciding which are supported."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from geoposs.market.effects.averaging import averaged
from geoposs.market.effects.evidence import Evidence
from geoposs.market.effects.location import Location
from geoposs.market.effects.placebos import widening
from geoposs.market.effects.sample import Sample
from geoposs.market.effects.shapes import COARSE, FINE, Axis, hats

#: A map of which less than this share can be told from location is smooth.
LEAST_DISTINCT = 0.1
# Taking a smooth metric's effect out may raise the prices' variance by this share, as chance can.
_MOST_RAISED = 0.1


@dataclass(frozen=True)
class Fit:
    """Metrics are numbered as in ``sample.values``. `maps` holds each one's `hats`.

    `held` has the supported ones, as `Evidence.supported` gives them, and `barred` those that
    passed the test but that the differences between districts contradict.
    """

    sample: Sample
    maps: np.ndarray
    location: Location
    evidence: Evidence
    held: dict[int, np.ndarray]
    barred: list[int]

    def parts(self) -> dict[int, np.ndarray]:
        """What each supported metric adds to each segment's price."""
        found = {}
        for at, (heights, _) in self.evidence.fitted(self.held).items():
            usual = np.average(heights, weights=self.maps[at].sum(axis=1))
            found[at] = (heights - usual) @ self.maps[at]
        return found

    def decided(self) -> "Fit":
        """With the supported metrics chosen afresh.

        A smooth metric's curve is estimated from small differences between neighbours and
        extrapolated over the city. It is barred if removing it raises the prices' variance.
        """
        fit, is_sold = replace(self, barred=[]), ~np.isnan(self.sample.loadings[:, 0])
        while True:
            fit = replace(fit, held=fit.evidence.supported(fit.barred))
            parts = fit.parts()
            rest = fit.sample.price - sum(parts.values())
            shares = {
                at: np.cov(part[is_sold], (fit.sample.price + rest)[is_sold])[0, 1]
                for at, part in parts.items()
                if fit.location.distinct(part) < LEAST_DISTINCT
            }
            if min(shares.values(), default=0) >= -_MOST_RAISED * self.sample.price[is_sold].var():
                return fit
            fit = replace(fit, barred=[*fit.barred, min(shares, key=shares.__getitem__)])

    def with_sales(self, kept: np.ndarray) -> "Fit":
        """Decided again on some of the sales, with the same variances and placebos."""
        sample, whole = self.sample.with_sales(kept), self.evidence
        location = self.location.with_fewer_sales(sample.loadings)
        maps = location.removed_again(self.maps, self.location, whole.maps)
        price = location.removed(sample.price)
        evidence = Evidence(whole.axes, maps, price, whole.signs, whole.widening, whole.tries)
        return replace(self, sample=sample, location=location, evidence=evidence).decided()

    def with_metrics(self, chosen: list[int]) -> "Fit":
        """Undecided, on some of the metrics, which are held to the threshold of all."""
        whole, values = self.evidence, list(self.sample.values.items())
        axes, sample = [whole.axes[at] for at in chosen], dict(values[at] for at in chosen)
        parts = whole.maps[chosen], whole.price, whole.signs[chosen], whole.widening[chosen]
        evidence = Evidence(axes, *parts, whole.tries)
        return Fit(
            replace(self.sample, values=sample), self.maps[chosen], self.location, evidence, {}, []
        )

    def drawn(self) -> dict[int, tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """The knots, heights and errors of the supported curves, fitted again on finer knots."""
        if not self.held:
            return {}
        coarse, chosen, values = self.evidence, list(self.held), list(self.sample.values.values())
        axes, maps = _axes([values[at] for at in chosen], FINE)
        widening = np.outer(coarse.widening[chosen] @ coarse.chances, np.ones(len(axes[0].chances)))
        left = self.location.removed(maps)
        fine = Evidence(axes, left, coarse.price, coarse.signs[chosen], widening)
        held: dict[int, np.ndarray] = {}
        for _ in range(3):
            information, score = fine.beside(held)
            held = {at: fine.prior(at, information[at], score[at]) for at in range(len(axes))}
        return {chosen[at]: (axes[at].knots, *each) for at, each in fine.fitted(held).items()}


def fit_effects(sample: Sample, directions: Mapping[str, int]) -> Fit:
    """The `sample` must have a metric that can be tested."""
    maps, location, evidence, rest = weighed(sample, directions, is_free=True)
    evidence.widening = widening(evidence, maps, location, sample.xy, rest)
    return Fit(sample, maps, location, evidence, {}, []).decided()


def weighed(
    sample: Sample, directions: Mapping[str, int], *, is_free: bool
) -> tuple[np.ndarray, Location, Evidence, np.ndarray]:
    """The metrics' maps, location, the evidence before placebos, and the prices without effects."""
    axes, maps = _axes(list(sample.values.values()), COARSE)
    signs = np.array([directions.get(name, 0) for name in sample.values])
    location = Location(sample.xy, sample.tile_sizes, sample.loadings, is_free)

    def evidence(price: np.ndarray, robust: bool) -> Evidence:
        location.learn(price, 2, robust)
        left, plain = location.removed(maps), np.ones((len(axes), len(axes[0].chances)))
        return Evidence(axes, left, location.removed(sample.price), signs, plain)

    # Location's variances are fitted twice: to the prices, and then to those less the effects.
    heights = averaged(evidence(sample.price, robust=False)).heights()
    rest = sample.price - np.tensordot(heights.astype(np.float32), maps)
    return maps, location, evidence(rest, robust=True), rest


def _axes(values: list[np.ndarray], quantiles: np.ndarray) -> tuple[list[Axis], np.ndarray]:
    axes = [Axis.of(each, quantiles) for each in values]
    maps = np.empty((len(axes), len(quantiles), len(values[0])), np.float32)
    for at, axis in enumerate(axes):
        maps[at] = hats(axis.knots, values[at], len(quantiles))
    return axes, maps
