"""The layer that an impact study writes."""

from geoposs.data_schemas.schema import Column, Layer

IMPACT = Layer(
    "impact",
    "polygons",
    "One row for the zone near the places, or for each band of distance, place or period.",
    (
        Column("effect", "number", "Effect", "On the prices of the sales nearby", "%"),
        Column("low", "number", "Effect, lower bound", "The lower end of its range", "%"),
        Column("high", "number", "Effect, upper bound", "The upper end of its range", "%"),
        Column("p_value", "number", "p-value", "Against placebo events", minimum=0, maximum=1),
        Column(
            "earlier_trend",
            "number",
            "Earlier trend",
            "The gain on the controls before the event",
            "% a year",
        ),
        Column(
            "trend_low", "number", "Trend, lower bound", "The lower end of its range", "% a year"
        ),
        Column(
            "trend_high", "number", "Trend, upper bound", "The upper end of its range", "% a year"
        ),
        Column("verdict", "text", "Verdict", "A rise, a fall, no clear effect, or no conclusion"),
        Column("places", "integer", "Places", "How many had sales enough", minimum=0),
        Column("before", "integer", "Sales before", "Near the places", minimum=0),
        Column("after", "integer", "Sales after", "Near the places", minimum=0),
    ),
)
