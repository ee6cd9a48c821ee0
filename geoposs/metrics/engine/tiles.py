"""Cut a job into tiles that can be measured anywhere, in any order, to the same result."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from geoposs.errors import InputError
from geoposs.metrics.builtin import Builtin, Site
from geoposs.metrics.layers.sources import InMemory, Source, overlapping
from geoposs.metrics.metric import Metric, layer_of
from geoposs.metrics.scene import Scene

_SMALLEST_SIDE = 64.0


@dataclass(frozen=True, eq=False)
class Tile:
    """Some segments, with all that their metrics can reach."""

    metrics: list[Metric]
    network: InMemory
    rows: np.ndarray  # positions in `network` of the segments to measure
    layers: dict[str, Source]
    covered: dict[str, np.ndarray]  # by need, for each of `rows`
    threads: int


@dataclass(frozen=True, eq=False)
class Job:
    """What is settled once for the whole area."""

    network: InMemory
    layers: Mapping[str, Source]
    covered: Mapping[str, np.ndarray]
    widest_building: float
    threads: int

    def tile(self, metrics: list[Metric], rows: np.ndarray) -> Tile:
        bounds = self.network.bounds[rows]
        extent = np.concatenate([bounds[:, :2].min(axis=0), bounds[:, 2:].max(axis=0)])

        def box(margin: float) -> np.ndarray:
            return extent + (margin + 1) * np.array([-1, -1, 1, 1])

        margins: dict[str, float] = defaultdict(float)
        for metric in metrics:
            for layer in {layer_of(need) for need in metric.needs} - {"streets"}:
                # A building's party walls and gaps lie at its far side too.
                extra = self.widest_building if layer == "buildings" else 0
                margins[layer] = max(margins[layer], metric.reach + extra)
        layers = {name: self.layers[name].within(box(margin)) for name, margin in margins.items()}

        street_box = box(max(metric.reach for metric in metrics))
        network = self.network.within(street_box)
        if all(isinstance(metric, Builtin) for metric in metrics):
            network = network.for_builtins()
            layers = {name: layer.for_builtins() for name, layer in layers.items()}
        near = np.flatnonzero(overlapping(self.network.bounds, street_box))
        needs = sorted({need for metric in metrics for need in metric.needs} & set(self.covered))
        covered = {need: self.covered[need][rows] for need in needs}
        return Tile(metrics, network, np.searchsorted(near, rows), layers, covered, self.threads)


def split(middles: np.ndarray, size: int) -> Iterator[np.ndarray]:
    """Halve cells of a fixed grid until none holds over `size` segments; yield their positions.

    The grid does not follow the data, so a change in one place leaves other tiles as they were.
    """
    pending = [(np.arange(len(middles)), np.full(2, -(2.0**27)), np.full(2, 2.0**28))]
    xy = np.column_stack([middles.real, middles.imag])
    while pending:
        rows, corner, sides = pending.pop()
        if len(rows) <= size or sides.max() <= _SMALLEST_SIDE:
            if len(rows):
                yield rows
            continue
        axis = int(sides[1] > sides[0])
        half = np.where(np.arange(2) == axis, sides / 2, 0)
        beyond = xy[rows, axis] >= corner[axis] + half[axis]
        pending.append((rows[beyond], corner + half, sides - half))
        pending.append((rows[~beyond], corner, sides - half))


def measure_tile(tile: Tile) -> np.ndarray:
    """Return a row per metric and a column per measured segment."""
    network = tile.network.load()
    layers = {name: source.load() for name, source in tile.layers.items()}
    values = np.full((len(tile.metrics), len(tile.rows)), np.nan)
    shared: dict[Any, Any] = {}

    sharing: dict[Any, list[int]] = defaultdict(list)
    for position, metric in enumerate(tile.metrics):
        sharing[metric.compute].append(position)
    for compute, positions in sharing.items():
        metrics = [tile.metrics[position] for position in positions]
        known = np.array([_covered(metric, tile) for metric in metrics])
        asked = known.any(axis=0)
        if not asked.any():
            continue
        needed = {layer_of(need) for metric in metrics for need in metric.needs}
        scene = Site(
            network,
            tile.rows[asked],
            {name: layer for name, layer in layers.items() if name in needed},
            tuple(metric.name for metric in metrics),
            tile.threads,
            shared,
        )
        result = compute(scene)
        for position, metric, inside in zip(positions, metrics, known, strict=True):
            values[position, inside] = _column(result, metric, scene)[inside[asked]]
    values[np.isinf(values)] = np.nan
    return values


def _covered(metric: Metric, tile: Tile) -> np.ndarray:
    inside = np.ones(len(tile.rows), bool)
    for need in () if metric.beyond_coverage else metric.needs:
        inside &= tile.covered.get(need, True)
    return inside


def _column(result: Any, metric: Metric, scene: Scene) -> np.ndarray:
    try:
        values = result[metric.name] if isinstance(result, Mapping | pd.DataFrame) else result
        if isinstance(values, pd.Series):
            if not values.index.isin(scene.network.index).all():
                raise ValueError("its index is not that of scene.streets")
            values = values.reindex(scene.streets.index)
        return np.asarray(values, dtype=float).reshape(len(scene.rows))
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(
            f"The function of {metric.name} must return one number for each of the "
            f"{len(scene.rows):,} rows of scene.streets, but did not ({error})."
        ) from error
