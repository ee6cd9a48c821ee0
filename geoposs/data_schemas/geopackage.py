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


def _priced(what: str) -> tuple[Column, ...]:
    return (
        Column("value", "number", "Value", what, "money", minimum=0),
        Column("lower", "number", "Lower bound", "The lower end of its range", "money", minimum=0),
        Column("upper", "number", "Upper bound", "The upper end of its range", "money", minimum=0),
    )


HOMES = Layer(
    "homes",
    "points",
    "One row per home that was valued, with its own columns.",
    (
        *_priced("What the whole home would fetch; the range is for one sale"),
        Column("valued_on", "date", "Valued on", "The day that the value is for"),
        Column("segment", "any", "Segment", "Index label of the segment that the home is on"),
        Column("distance", "number", "Distance to street", "Distance to it", "m", minimum=0),
        Column(
            "own_sales", "integer", "Own sales", "Its own sales that its value leans on", minimum=0
        ),
        Column("assumed", "text", "Assumed", "The traits that were missing"),
        Column("flag", "text", "Warning", "Why the value deserves no trust, or why there is none"),
    ),
)

LAND = Layer(
    "land",
    "points",
    "One row per home whose value was split into land and building, with its own columns.",
    (
        Column("land", "number", "Land", "What its lot would fetch as a plot", "money", minimum=0),
        *_priced("")[1:],
        Column("building", "number", "Building", "The total less the land", "money"),
        Column("total", "number", "Total", "What the whole home would fetch", "money", minimum=0),
        Column("valued_on", "date", "Valued on", "The day that the values are for"),
        Column("flag", "text", "Warning", "Why the split deserves no trust, or why there is none"),
    ),
)

AREAS = Layer(
    "areas",
    "polygons or lines",
    "One row per district or whole street.",
    (
        *_priced("The typical price of the reference home there"),
        Column("sales", "integer", "Sales", "Sales on its segments", minimum=0),
        Column("segments", "integer", "Segments", "How many segments it has", minimum=0),
        Column("fronted", "boolean", "Has homes", "False where no home can front any of them"),
        Column("change", "number", "Change in a year", "Over the last year of sales", "%"),
        Column("change_low", "number", "Change, lower bound", "The lower end of its range", "%"),
        Column("change_high", "number", "Change, upper bound", "The upper end of its range", "%"),
    ),
)

REASONS = Layer(
    "streets_drivers",
    "lines",
    "One row per segment, with a column for what each supported theme adds to its value.",
    (
        Column("typical", "number", "Typical of the city", "Where the sums start", "money"),
        Column("location", "number", "Location", "What no supported theme explains", "money"),
        Column("value", "number", "Value", "Where they end: the segment's value", "money"),
        Column("leading_driver", "text", "Leading driver", "The largest theme, and its sign"),
        Column("fronted", "boolean", "Has homes", "Whether homes can stand on the segment"),
    ),
)

PARTITION = Layer(
    "partition",
    "none",
    "One row per model: how much of the variance between streets it foretells in held-out blocks.",
    (
        Column("part", "text", "Part", "Form, its placebo, their difference, nearby sales or both"),
        Column("share", "number", "Share", "Of the variance between streets, as a fraction"),
        Column("low", "number", "Share, lower bound", "The lower end of its range"),
        Column("high", "number", "Share, upper bound", "The upper end of its range"),
        Column("moran_i", "number", "Moran's I", "Of what the model leaves"),
        Column("moran_p", "number", "p-value", "Of Moran's I", minimum=0, maximum=1),
    ),
)

DRIVERS = Layer(
    "drivers",
    "none",
    "One row per theme: what about a street moves the price of the same home.",
    (
        Column("theme", "text", "Theme", "A group of like metrics, or location"),
        Column("effect", "number", "Effect", "As its metric goes from `from` to `to`", "%"),
        Column("low", "number", "Effect, lower bound", "The lower end of its range", "%"),
        Column("high", "number", "Effect, upper bound", "The upper end of its range", "%"),
        Column("effect_money", "number", "Effect", "The same, on the typical value", "money"),
        Column("low_money", "number", "Effect, lower bound", "The same, in money", "money"),
        Column("high_money", "number", "Effect, upper bound", "The same, in money", "money"),
        Column("detectable", "number", "Detectable", "The least effect that would show", "%"),
        Column("share", "number", "Share", "Its part in the variance of log values"),
        Column("supported", "boolean", "Passed the placebo test", "It beats its placebos"),
        Column("metric", "text", "Column", "The metric that leads the theme"),
        Column("from", "number", "From", "The lower of two values of that metric"),
        Column("to", "number", "To", "The higher one"),
        Column("verdict", "text", "Verdict", "What the test found"),
        Column("p_value", "number", "p-value", "Of the whole theme", minimum=0, maximum=1),
        Column("label", "text", "Metric", "The metric's name in plain words"),
        Column("unit", "text", "Unit", "The metric's unit"),
    ),
)

RUN = Layer(
    "geoposs_run",
    "none",
    "The record of the run, one row per item. The market's arrays lie in `geoposs_binary`.",
    (
        Column(
            "item",
            "text",
            "Item",
            "`format_version`, `summary`, `parameters`, `model`, `valuation` or `layout`",
        ),
        Column("json", "text", "Content", "The item, as JSON"),
    ),
)
