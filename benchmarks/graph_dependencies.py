"""How steady and how truthful `dependencies` is: python benchmarks/graph_dependencies.py DATA"""

import sys
import time
import warnings
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd

import geoposs
from geoposs.datasets.town import DRIVERS

RUNS, TOWNS, ROUNDS = 20, 10, 10
RANGES = (300, 1000, 3000)
MARGINS = (1.5, 1)


def paris(folder: Path) -> dict[str, gpd.GeoDataFrame]:
    def layer(name: str, **columns: str) -> gpd.GeoDataFrame:
        return gpd.read_parquet(folder / f"{name}.parquet").to_crs(2154).assign(**columns)

    streets = layer("streets").poss.segments()
    streets = streets.poss.measure(
        places=pd.concat([layer("amenities"), layer("metro_stops", kind="station")]),
        landscape=pd.concat([layer("parks", kind="green"), layer("rivers", kind="water")]),
    )
    sales = geoposs.read_sales(folder / "sales.parquet")
    return {
        "Paris, whole prices": streets.poss.attach(sales),
        "Paris, prices per m²": streets.poss.attach(sales, per_area=True),
    }


def simulated(seed: int) -> gpd.GeoDataFrame:
    town = geoposs.simulate_town(seed=seed)
    return town.streets.poss.measure(**town.layers).poss.attach(town.sales)


def steadiness(streets: gpd.GeoDataFrame, margin: float) -> str:
    """Each run has its own seed, and its own order of rows and of columns."""
    found, times = [], []
    for seed in range(RUNS):
        shuffled = streets.sample(frac=1, random_state=seed).sample(
            frac=1, axis=1, random_state=seed
        )
        start = time.process_time()
        found.append(shuffled.poss.dependencies(seed=seed, margin=margin).stability)
        times.append(time.process_time() - start)
    same = pd.Series([frozenset(each.index) for each in found]).value_counts().iloc[0]
    spread = pd.concat(found, axis=1).agg(np.ptp, axis=1).max()
    to_price = [f"{a} {share:.0%}" for (a, b), share in found[0].items() if b == "price"]
    return f"{same} of {RUNS} | {spread:.3f} | {np.median(times):.1f} s | {', '.join(to_price)}"


def noise_links(streets: gpd.GeoDataFrame, margin: float, seed: int) -> pd.Series:
    """Offer three smooth noise maps of each range beside the metrics, and count what is linked."""
    rng, xy = np.random.default_rng(seed), streets.centroid.get_coordinates().to_numpy()
    ranges = {f"fabric_noise_{metres}_{k}": metres for metres in RANGES for k in "abc"}
    maps = {
        name: np.cos(xy @ rng.normal(0, 1 / metres, (2, 200)) + rng.uniform(0, 7, 200)).sum(axis=1)
        for name, metres in ranges.items()
    }
    network = streets.assign(**maps).poss.dependencies(margin=margin, max_parents=5)
    linked = [parent for parent, child in network.edges if child == "price"]
    counts = {metres: sum(ranges.get(name) == metres for name in linked) for metres in RANGES}
    drivers = sum(name in DRIVERS for name in linked)
    return pd.Series(
        counts | {"drivers": drivers, "other": len(linked) - drivers - sum(counts.values())}
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    cities, towns = paris(Path(sys.argv[1]) / "paris"), [simulated(seed) for seed in range(TOWNS)]
    print("| streets | margin | same edges | spread of stability | CPU | linked to the price |")
    for name, streets in {**cities, "simulated town": towns[0]}.items():
        for margin in MARGINS:
            print(f"| {name} | {margin} | {steadiness(streets, margin)} |", flush=True)
    groups = {name: [streets] * ROUNDS for name, streets in cities.items()}
    for name, group in {**groups, "simulated towns": towns}.items():
        for margin in MARGINS:
            counts = sum(noise_links(streets, margin, seed) for seed, streets in enumerate(group))
            noise = ", ".join(f"{counts[metres]} at {metres} m" for metres in RANGES)
            print(f"{name}, margin {margin}: of {3 * len(group)} noise maps of each range, {noise}")
            if group is towns:
                print(
                    f"  {counts['drivers']} of {3 * TOWNS} drivers, {counts['other']} other metrics"
                )
