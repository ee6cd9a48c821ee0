"""Measure tiles here or on a Dask cluster, and reuse those that a work folder holds."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from geoposs.cluster import run_each
from geoposs.memory import release_freed_memory
from geoposs.metrics.builtin import Builtin
from geoposs.metrics.engine.store import Store, read_tile, write_tile
from geoposs.metrics.engine.tiles import Job, measure_tile
from geoposs.metrics.metric import Metric
from geoposs.progress import report_progress


def measure_tiles(
    job: Job, metrics: list[Metric], tiles: list[np.ndarray], store: Store | None, client: Any
) -> tuple[np.ndarray, dict[str, int]]:
    """Return a row per metric and a column per segment, and counts of the tiles."""
    everything = [np.arange(len(job.network.frame))]
    values = np.empty((len(metrics), len(everything[0])))
    row_of = {metric.name: row for row, metric in enumerate(metrics)}

    plan = [
        (group, rows)
        for group in _groups(metrics, len(tiles))
        for rows in (everything if math.isinf(group[0].reach) else tiles)
    ]
    counts = {"measured": 0, "reused": 0}

    def collect(step: int, found: np.ndarray, how: str) -> None:
        group, rows = plan[step]
        values[np.ix_(np.array([row_of[metric.name] for metric in group]), rows)] = found
        counts[how] += 1
        if len(tiles) > 1:
            report_progress("Measuring tiles", sum(counts.values()), len(plan))

    paths = {}
    release_freed_memory(len(everything[0]))

    def unfinished() -> Iterator[tuple[int, Any]]:
        for step, (group, rows) in enumerate(plan):
            tile = job.tile(group, rows)
            # What a user's function depends on cannot be hashed, so its values are never kept.
            if store is not None and isinstance(group[0], Builtin):
                paths[step] = store.path_for(tile)
                if (found := read_tile(paths[step])) is not None:
                    collect(step, found, "reused")
                    continue
            yield step, tile

    for step, found in run_each(client, _measure_step, unfinished()):
        if step in paths:
            write_tile(paths[step], [metric.name for metric in plan[step][0]], found)
        collect(step, found, "measured")
        release_freed_memory(len(everything[0]))
    return values, counts


def _measure_step(task: tuple[int, Any]) -> tuple[int, np.ndarray]:
    step, tile = task
    return step, measure_tile(tile)


def _groups(metrics: list[Metric], tiles: int) -> list[list[Metric]]:
    """Separate the user's metrics from ours and, among tiles, the whole-area ones too."""
    groups: dict[tuple[bool, bool], list[Metric]] = {}
    for metric in metrics:
        key = (tiles > 1 and math.isinf(metric.reach), isinstance(metric, Builtin))
        groups.setdefault(key, []).append(metric)
    return list(groups.values())
