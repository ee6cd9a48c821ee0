"""The sales layer: what `read_sales` gives, and what placing it on streets adds."""

from geoposs.data_schemas.schema import Column, Layer

AREA, TYPE = "area", "dwelling_type"
#: The dwelling type of a building plot, and the column of its size in m².
PLOT, LOT = "plot", "lot"
#: The status of a sale that was not set aside.
USED = "used"
#: The trait that tells apart the rows which some column marks as priced unlike the others.
KIND, ORDINARY = "kind_of_sale", "ordinary"
#: What a valuation adds to its sales, so that its market can be solved again.
FIT_COLUMNS = ("fit_weight", "fit_residual", "fit_fold", "fit_ridge_weight")

SALES = Layer(
    "sales",
    "points",
    "One row per sale of one dwelling. The other columns of its file follow these.",
    (
        Column("price", "number", "Price", "Price of the sale", "money", required=True),
        Column("year", "integer", "Year", "Year of the sale; without it, all years rank together"),
        Column("date", "date", "Date", "Day of the sale, or the first day of its month or quarter"),
        Column(
            "dwelling_type",
            "text",
            "Dwelling type",
            "Kind of dwelling; without it, all kinds rank together",
        ),
        Column("area", "number", "Floor area", "Floor area, needed for price per area", "m²"),
        Column("sale_id", "text", "Sale", "Identifier of the deed"),
    ),
)

PLACED_SALES = Layer(
    "sales",
    "points",
    "The sales, with their traits and what became of each.",
    (
        *SALES.columns,
        Column(
            "adjusted_price",
            "number",
            "Adjusted price",
            "What the usual home would have fetched there, at the latest date",
            "money",
        ),
        Column(
            "price_class",
            "integer",
            "Price class",
            "Rank of the adjusted price, or of the raw one within its year and type",
            "class",
            minimum=1,
        ),
        Column(
            "fit_weight",
            "number",
            "Weight in the fit",
            "1 for an ordinary sale, less for an outlying or imprecise one, and 0 for a copy",
            minimum=0,
        ),
        Column(
            "fit_residual",
            "number",
            "Residual",
            "Log of the price over the field's estimate of it, which has seen this sale",
        ),
        Column("fit_fold", "number", "Fold", "Which of the three boosted models never saw it"),
        Column(
            "fit_ridge_weight",
            "number",
            "Weight in the corrections",
            "Less for an old or outlying sale, and 0 for one that the ridges did not sample",
            minimum=0,
        ),
        Column("segment", "any", "Segment", "Index label of the segment that the sale belongs to"),
        Column("distance", "number", "Distance to street", "Distance to it", "m", minimum=0),
        Column("status", "text", "Status", "`used`, `used for land`, or why it was set aside"),
        Column("status_column", "text", "Status rests on", "The column that gave that reason"),
        Column(
            "placed_by",
            "text",
            "Placed by",
            "`point`, `address`, `street` or `zone`; for the last two, it is shown in the middle",
        ),
        Column(KIND, "text", "Kind of sale", "`ordinary`, or the cell that marks an unusual price"),
        Column("named_street", "text", "Street", "The map's name for the street in its address"),
    ),
)
