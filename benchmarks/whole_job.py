"""Paris from its files to a GeoPackage, beside the same job written plainly with the libraries.

momepy would need days for it, so its sight lines and centralities are timed on samples and scaled
up, and the plain job then learns from the metrics that geoposs measured.
"""

import tempfile
import warnings
from pathlib import Path

import esda
import geopandas as gpd
import numpy as np
import shap
import shapely
import xgboost as xgb
from harness import Row, main, seconds
from libpysal.graph import Graph
from metrics import form_by_momepy, streetscape_seconds
from metrics_network import momepy_seconds
from sklearn.model_selection import GroupKFold, cross_val_predict

import geoposs
from geoposs.metrics import catalogue
from geoposs.steps.fitting import feature_frame
from geoposs.valuation import job
from geoposs.valuation.outputs.geopackage import write_gpkg

CENTRALITIES = "reach|closeness|straightness|betweenness"
SAMPLED_NODES = {300: 20, 600: 8, 1200: 3}


def ours(paris: Path, output: Path, metrics: list[str] | None) -> None:
    measuring = {
        "buildings": geoposs.read_layer(paris / "buildings_11e.parquet", name="buildings"),
        "metrics": metrics,
        "radii": list(SAMPLED_NODES),
    }
    streets = geoposs.read_layer(paris / "streets.parquet", name="streets")
    sales = geoposs.read_sales(paris / "sales.parquet")
    defaults = job.Valuation()
    write_gpkg(job.value(job.prepare(streets, measuring, sales, defaults), defaults), output)


def plain_streets(paris: Path) -> gpd.GeoDataFrame:
    lines = gpd.read_parquet(paris / "streets.parquet").to_crs(32631)
    merged = shapely.get_parts(shapely.line_merge(lines.union_all()))
    return gpd.GeoDataFrame(geometry=merged, crs=lines.crs)


def plain_valuation(paris: Path, measured: gpd.GeoDataFrame, output: Path) -> None:
    """Pooled medians, five folds of blocks, a final model, Moran's tests, SHAP and the file."""
    streets, features = measured.to_crs(32631), feature_frame(measured, None)
    sales = gpd.read_parquet(paris / "sales.parquet").drop_duplicates().to_crs(streets.crs)
    sales = sales.drop_duplicates("id_mutation", keep=False)
    rank = sales.groupby(["annee", "type_local"])["valeur_fonciere"].rank(pct=True)
    sales = sales.assign(ventile=np.ceil(20 * rank))
    sales = sales.sjoin_nearest(streets[["geometry"]], max_distance=50)
    graph = Graph.build_contiguity(streets, rook=False)
    pairs = graph.assign_self_weight().adjacency.reset_index()
    pooled = pairs.merge(
        sales[["index_right", "ventile"]], left_on="neighbor", right_on="index_right"
    )
    median = pooled.groupby("focal")["ventile"].median()

    X, block = features.loc[median.index], streets.centroid.get_coordinates() // 1000 @ [1, 1e4]
    model = xgb.XGBRegressor(n_estimators=300, learning_rate=0.05, max_depth=6)
    held_out = cross_val_predict(model, X, median, groups=block[median.index], cv=GroupKFold(5))
    graph = graph.subgraph(median.index)
    esda.Moran(median - held_out, graph)
    esda.Moran_Local(median - held_out, graph, keep_simulations=False, seed=0)
    values = shap.TreeExplainer(model.fit(X, median)).shap_values(features)
    streets.assign(predicted=model.predict(features), driver=np.abs(values).argmax(axis=1)).to_file(
        output
    )
    sales.to_file(output, layer="sales")


def measure(data: Path) -> list[Row]:
    warnings.simplefilter("ignore")
    paris, names = data / "paris", catalogue().index
    others = list(names[~names.str.contains(CENTRALITIES)])
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder) / "ours.gpkg"
        whole = seconds(lambda: ours(paris, output, None))
        measured = geoposs.read_gpkg(output).streets
        output.unlink()
        lighter = seconds(lambda: ours(paris, output, others))
        plain = seconds(lambda: plain_valuation(paris, measured, Path(folder) / "plain.gpkg"))

    streets = plain_streets(paris)
    buildings = gpd.read_parquet(paris / "buildings_11e.parquet").to_crs(streets.crs)
    built_up = streets[streets.within(buildings.geometry.convex_hull.union_all().convex_hull)]
    plain += seconds(lambda: form_by_momepy(plain_streets(paris), buildings))
    plain += streetscape_seconds(built_up, buildings)
    centralities = momepy_seconds(streets, SAMPLED_NODES)
    peer = "GeoPandas, momepy (scaled), XGBoost, esda, SHAP"
    return [
        Row("the whole job on Paris", whole, peer, plain + centralities, "20"),
        Row("the same without centralities", lighter, peer, plain, "3"),
    ]


if __name__ == "__main__":
    main(measure)
