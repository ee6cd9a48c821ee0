"""Sight lines and the whole catalogue, beside momepy; and how time and memory grow."""

import tempfile
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import geopandas as gpd
import momepy
from harness import Row, main, seconds
from metrics_city import mirrored_city
from metrics_network import momepy_seconds

from geoposs.metrics import catalogue
from geoposs.metrics import measure as measure_streets

THREADS = 2
SAMPLED_STREETS = 20
SMALL, LARGE = (5, 2), (10, 10)


def streetscape_seconds(streets: gpd.GeoDataFrame, buildings: gpd.GeoDataFrame) -> float:
    """Time a sample of streets and scale by length, which the number of sight lines follows."""
    sample = streets[["geometry"]].sample(SAMPLED_STREETS, random_state=0).reset_index(drop=True)
    # Short stubs, which it skips, keep it from taking every sampled end for a dead end.
    ends = sample.boundary.explode().reset_index(drop=True)
    stubs = ends.shortest_line(ends.translate(1, 1))
    lines = gpd.GeoDataFrame(geometry=[*sample.geometry, *stubs], crs=streets.crs)
    near = buildings.iloc[sorted(set(buildings.sindex.query(sample.buffer(300))[1]))].explode()
    near = near.reset_index(drop=True)
    time = seconds(lambda: momepy.Streetscape(lines, near, height_col="hauteur").street_level())
    return time * streets.length.sum() / sample.length.sum()


def form_by_momepy(streets: gpd.GeoDataFrame, buildings: gpd.GeoDataFrame) -> None:
    street = momepy.get_nearest_street(buildings, streets, max_distance=100)
    shapes = (
        momepy.elongation,
        momepy.circular_compactness,
        momepy.convexity,
        momepy.rectangularity,
        momepy.orientation,
        momepy.shared_walls,
    )
    for shape in shapes:
        momepy.describe_agg(shape(buildings), street, statistics=["median"])
    momepy.stroke_connectivity(momepy.coins_to_nx(momepy.COINS(streets[["geometry"]].copy())))


def sight_lines(data: Path) -> Row:
    district = gpd.read_parquet(data / "paris" / "arrondissements.parquet")
    streets = gpd.read_parquet(data / "paris" / "segments.parquet")
    streets = streets[streets.within(district.query("INSEE_COM == '75111'").union_all())]
    buildings = gpd.read_parquet(data / "paris" / "buildings_11e.parquet").to_crs(streets.crs)
    names = catalogue().query("family == 'fabric' and reach == 300").index
    job = partial(measure_streets, streets, buildings=buildings, metrics=names, threads=THREADS)
    return Row(
        f"{len(names)} sight-line metrics: Paris 11e, {len(streets):,} segments",
        seconds(job, repeats=2),
        f"momepy Streetscape, scaled from {SAMPLED_STREETS} segments",
        streetscape_seconds(streets, buildings),
        "50",
    )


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
        time = seconds(lambda: results.append(measure_streets(streets, **layers, threads=THREADS)))
    job = (
        f"all {results[0].attrs['measure']['metrics']} metrics: Paris mirrored to "
        f"{len(streets):,} segments and {len(layers['buildings']):,} buildings"
    )
    return job, time, _memory("VmHWM"), idle


def measure(data: Path) -> list[Row]:
    warnings.simplefilter("ignore")
    rows = [sight_lines(data)]
    # A process for each, so that neither inherits the other's peak.
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        small, large = pool.map(partial(whole_catalogue, data), [SMALL, LARGE])
    (small_job, small_time, small_peak, small_idle), (job, time, peak, idle) = small, large

    with tempfile.TemporaryDirectory() as folder:
        streets, layers = mirrored_city(data, *SMALL, Path(folder))
    buildings = layers["buildings"]
    form = seconds(partial(form_by_momepy, streets, buildings))
    form += streetscape_seconds(streets, buildings)
    centralities = momepy_seconds(streets, {300: 20, 600: 8, 1200: 3})
    peer = "momepy: sight lines (scaled from a sample), building form, strokes"
    growth = "ten times the city over one"
    return [
        *rows,
        Row(small_job, small_time, peer, form, "10"),
        Row(
            small_job,
            small_time,
            "the same, and 6 centralities (scaled)",
            form + centralities,
            "10",
        ),
        Row(job, time, target="under 180 s"),
        Row(f"{job}: peak memory", peak, target="under 4,000 MB", unit="MB"),
        Row(f"{growth}: time", time / small_time, target="under 12", unit="times"),
        Row(f"{growth}: peak memory", peak / small_peak, target="under 12", unit="times"),
        Row(
            f"{growth}: memory above idle", (peak - idle) / (small_peak - small_idle), unit="times"
        ),
    ]


if __name__ == "__main__":
    main(measure)
