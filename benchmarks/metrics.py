"""The metrics of buildings beside momepy, really run; and how time and memory grow."""

import tempfile
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import geopandas as gpd
import momepy
from harness import Row, main
from metrics_city import mirrored_city
from metrics_network import around, cpu_seconds, ours

from geoposs.metrics import catalogue
from geoposs.metrics import measure as measure_streets

SMALL, LARGE = (5, 2), (10, 10)


def beside_momepy(data: Path) -> list[Row]:
    streets = gpd.read_parquet(data / "paris" / "segments.parquet")
    buildings = gpd.read_parquet(data / "paris" / "buildings_11e.parquet").to_crs(streets.crs)
    buildings = buildings.set_geometry(buildings.make_valid(method="structure"))
    buildings = buildings.explode(ignore_index=True)
    district = buildings.convex_hull.union_all().convex_hull
    streets = streets[streets.within(district)].reset_index(drop=True)
    few = around(streets, district.centroid, 100)
    near = buildings[buildings.dwithin(few.union_all(), 300)].reset_index(drop=True)

    def sight_lines() -> None:
        momepy.Streetscape(few, near, height_col="hauteur").street_level()

    def form() -> None:
        street = momepy.get_nearest_street(buildings.centroid, streets, max_distance=100)
        for shape in (
            momepy.elongation,
            momepy.circular_compactness,
            momepy.convexity,
            momepy.rectangularity,
            momepy.orientation,
            momepy.shared_walls,
        ):
            shape(buildings).groupby(street).median()

    fabric = catalogue(metrics="fabric").groupby("reach").groups
    return [
        Row(
            f"{len(fabric[300])} sight-line metrics: {len(few)} segments",
            ours(few, fabric[300], buildings=near),
            "momepy's Streetscape",
            cpu_seconds(sight_lines),
        ),
        Row(
            f"{len(fabric[200])} metrics of form: {len(buildings):,} buildings",
            ours(streets, fabric[200], buildings=buildings),
            "momepy, six of them",
            cpu_seconds(form, repeats=2),
        ),
        Row(
            f"the momepy set: {len(buildings):,} buildings",
            ours(streets, "momepy", buildings=buildings),
        ),
    ]


def _memory(field: str) -> float:
    """Read this process's resident memory in MB, now (VmRSS) or at its peak (VmHWM), on Linux."""
    status = dict(line.split(":") for line in Path("/proc/self/status").read_text().splitlines())
    return int(status[field].split()[0]) / 1000


def whole_catalogue(data: Path, squares: tuple[int, int]) -> tuple[str, float, float, float]:
    """Return the job's name, its seconds, its peak memory, and the memory before it had data."""
    with tempfile.TemporaryDirectory() as folder:
        streets, layers = mirrored_city(data, 1, 1, Path(folder))
        measure_streets(streets, **layers)
        idle = _memory("VmRSS")
        streets, layers = mirrored_city(data, *squares, Path(folder))
        results = []
        time = cpu_seconds(lambda: results.append(measure_streets(streets, **layers, threads=1)))
    job = (
        f"all {results[0].attrs['measure']['metrics']} metrics: Paris mirrored to "
        f"{len(streets):,} segments and {len(layers['buildings']):,} buildings"
    )
    return job, time, _memory("VmHWM"), idle


def measure(data: Path) -> list[Row]:
    warnings.simplefilter("ignore")
    rows = beside_momepy(data)
    # A process for each, so that neither inherits the other's peak.
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        small, large = pool.map(partial(whole_catalogue, data), [SMALL, LARGE])
    (small_job, small_time, small_peak, small_idle), (job, time, peak, idle) = small, large

    return [
        *rows,
        Row(small_job, small_time),
        Row("its memory above an idle process", small_peak - small_idle, unit="MB"),
        Row(job, time),
        Row("its memory above an idle process", peak - idle, unit="MB"),
    ]


if __name__ == "__main__":
    main(measure)
