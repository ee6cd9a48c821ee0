"""The tables that a GeoPackage holds beside its streets and sales."""

from geoposs.data_schemas.schema import Column, Layer

SHAP = Layer(
    "shap",
    "none",
    "One row per segment, with the same `fid`, and a column of SHAP values per metric, in classes.",
    (Column("segment", "any", "Segment", "Index label of the segment"),),
)

METRICS = Layer(
    "metrics",
    "none",
    "One row per metric: the dictionary of the streets' measured columns.",
    (
        Column("metric", "text", "Column", "Name of the metric's column"),
        Column("family", "text", "Family", "Fabric, network, function, stock or landscape"),
        Column("label", "text", "Metric", "Its name in plain words"),
        Column("unit", "text", "Unit", "Its unit"),
        Column("meaning", "text", "Meaning", "What it measures"),
        Column(
            "effect",
            "number",
            "Mean effect",
            "Its mean absolute SHAP value; missing where no model used it",
            "class",
            minimum=0,
        ),
    ),
)

RUN = Layer(
    "geoposs_run",
    "none",
    "The record of the run, one row per item. The fitted market lies in `geoposs_binary`.",
    (
        Column(
            "item",
            "text",
            "Item",
            "`format_version`, `summary`, `parameters`, `model` or `layout`",
        ),
        Column("json", "text", "Content", "The item, as JSON"),
    ),
)
