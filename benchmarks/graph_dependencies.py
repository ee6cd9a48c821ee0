"""How steady and how truthful `dependencies` is: python benchmarks/graph_dependencies.py DATA"""

import sys
import warnings
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
from cities import CITIES
from effects import noise_map
from harness import markdown

import geoposs
from geoposs.graphs import Network

SEEDS = range(10)
NOISE_METRES = (300, 1000, 3000)


def linked_to_price(network: Network) -> set[str]:
    return {parent for parent, child in network.edges if child == "price"}


def with_noise(streets: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    """Three smooth maps of each range, named so that they count as metrics."""
    rng, xy = np.random.default_rng(0), streets.centroid.get_coordinates().to_numpy()
    maps = {
        f"fabric_noise_{metres}_{copy}": noise_map(xy, metres, rng)
        for metres in NOISE_METRES
        for copy in "abc"
    }
    return streets.assign(**maps)


def figures(valuation: geoposs.Valuation) -> dict[str, int | str]:
    networks = [valuation.dependencies(location="removed", seed=seed) for seed in SEEDS]
    same = pd.Series([frozenset(network.edges) for network in networks]).value_counts().iloc[0]
    drivers = valuation.drivers(by="metric")
    noise, linked = set(valuation.streets.filter(like="_noise_")), linked_to_price(networks[0])
    supported = set(drivers.index[drivers["verdict"] == "supported"])
    as_it_is = [valuation.dependencies([name], location="kept") for name in sorted(noise)]
    return {
        "seeds with the same edges": f"{same} of {len(SEEDS)}",
        "stable drivers": len(supported),
        "linked to the price": len(linked),
        "both": len(supported & linked),
        "noise maps linked": f"{len(noise & linked)} of {len(noise & set(drivers.index))}",
        "each alone, as the city is": f"{sum(bool(n.edges) for n in as_it_is)} of {len(noise)}",
    }


if __name__ == "__main__":
    warnings.simplefilter("ignore", geoposs.GeopossWarning)
    found = {}
    for name, read in CITIES.items():
        city = read(Path(sys.argv[1]) / name)
        found[city.name] = figures(
            with_noise(city.streets).poss.value(city.sales, traits=city.traits)
        )
    print(markdown(pd.DataFrame(found).T.rename_axis("city")))
