"""How well the correction at the data's edge works on Paris: python metrics_edges.py DATA

The city's outer 2 km are cut off. What is measured without them, near the new edge, is compared
with what the whole city gives there.
"""

import sys
from pathlib import Path

import geopandas as gpd
import shapely

from geoposs.metrics import measure

CUT, BAND = 2_000, 600

if __name__ == "__main__":
    streets, places, districts = (
        gpd.read_parquet(Path(sys.argv[1]) / "paris" / f"{name}.parquet")
        for name in ("segments", "amenities", "arrondissements")
    )
    city = districts.union_all()
    inner = city.buffer(-CUT)
    core = {"streets": streets[streets.within(inner)], "places": places[places.within(inner)]}
    whole = [measure(streets, places=places, correct_edges=on) for on in (False, True)]
    parts = [measure(**core, correct_edges=on) for on in (False, True)]

    inland = streets.centroid.distance(shapely.concave_hull(streets.union_all(), 0.2).boundary)
    band = core["streets"].index[core["streets"].centroid.distance(inner.boundary) < BAND]
    print(f"near_edge: {whole[1]['near_edge'].mean():.0%}", whole[1].attrs["measure"]["near_edge"])
    print("| metric | error as found | corrected | correlation as found | corrected |")
    print("|---|--:|--:|--:|--:|")
    for name in sorted({n for names in parts[1]["edge_metrics"] for n in names.split(", ") if n}):
        truth = whole[0].loc[band, name]
        errors = [
            (part.loc[band, name] - truth).abs().mean() / truth.abs().mean() for part in parts
        ]
        cells = [f"{e:.1%}" for e in errors] + [f"{w[name].corr(inland):.2f}" for w in whole]
        print(f"| `{name}` | {' | '.join(cells)} |")
