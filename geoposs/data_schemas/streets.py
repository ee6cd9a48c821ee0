"""The streets layer: what users bring, and the columns that each step adds."""

from geoposs.data_schemas.schema import Column, Layer

STREETS = Layer(
    "streets",
    "lines",
    "Street centre lines. Every other attribute is kept as it is.",
    (
        Column("highway", "text", "Road class", "OpenStreetMap road class"),
        Column("bridge", "text", "Bridge", "Anything but `no` puts the line above the ground"),
        Column("tunnel", "text", "Tunnel", "Anything but `no` puts the line below the ground"),
        Column("layer", "any", "Level", "Lines on different levels cross without meeting"),
    ),
)


def _classes(name: str, label: str, meaning: str) -> Column:
    return Column(name, "number", label, meaning, "class")


def _money(name: str, label: str, meaning: str) -> Column:
    return Column(f"{name}_money", "number", label, meaning, "money", minimum=0)


VALUED_STREETS = Layer(
    "streets",
    "lines",
    "One row per segment, with its attributes and its metrics. Classes run from 1 (cheapest) up.",
    (
        Column("source_row", "integer", "Source row", "Position of the input row it comes from"),
        Column("near_edge", "boolean", "Near the data's edge", "The data ends within 300 m"),
        Column("edge_metrics", "text", "Metrics at the edge", "Those whose reach leaves the data"),
        Column(
            "fronted", "boolean", "Has homes", "False where no home can front it, as on a bridge"
        ),
        Column(
            "own_sales",
            "integer",
            "Own sales",
            "Sales on the segment itself, with its share of those known only by its street",
            minimum=0,
        ),
        Column(
            "zone_sales",
            "integer",
            "Zone's sales",
            "Its share of the sales known only by zone, which its classes count too",
            minimum=0,
        ),
        Column("n_sales", "integer", "Pooled sales", "Its sales and its neighbours'", minimum=0),
        _classes("median", "Median of sales", "Median of the pooled sales; missing with none"),
        Column(
            "pi_*",
            "number",
            "Possibility of class",
            "Possibility that the median is this class",
            minimum=0,
            maximum=1,
        ),
        Column("own_*", "integer", "Own sales in class", "Its own sales in this class", minimum=0),
        _classes("predicted", "Predicted from metrics", "What the metrics alone suggest"),
        _classes(
            "residual", "Residual", "`median` less `predicted`: above 0 is dearer than expected"
        ),
        _classes(
            "held_out", "Predicted, held out", "Prediction of a model that never saw its block"
        ),
        _money(
            "value", "Value", "The typical price of the reference home, at the valuation's date"
        ),
        _money("lower", "Lower bound", "The lower end of its range"),
        _money("upper", "Upper bound", "The upper end of its range"),
        Column("yearly_change", "number", "Change in a year", "Over the last year of sales", "%"),
        Column(
            "leading_reason",
            "text",
            "Leading reason",
            "The supported theme, or location, that counts most",
        ),
        Column("unfamiliar", "boolean", "Unfamiliar", "Unlike the streets the model learned from"),
        Column(
            "unfamiliar_metric", "text", "Unfamiliar in", "The main metric that is out of range"
        ),
        Column(
            "cluster",
            "text",
            "Residual cluster",
            "Local Moran class of the residual, held out where there is one",
        ),
        Column("cluster_p", "number", "Cluster p-value", "Its p-value", minimum=0, maximum=1),
    ),
)
