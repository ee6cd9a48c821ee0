"""The layers that describe what lies around the streets. Every one of them is optional."""

from geoposs.data_schemas.schema import Column, Layer

PLACE_KINDS = (
    "shop",
    "school",
    "health",
    "leisure",
    "stop",
    "station",
    "centre",
    "motorway_junction",
)
LANDSCAPE_KINDS = ("green", "water", "coast", "railway", "industry")

BUILDINGS = Layer(
    "buildings",
    "polygons",
    "Building footprints.",
    (
        Column("height", "number", "Height", "Height; without it, 3 m per storey", "m", minimum=0),
        Column("levels", "number", "Storeys", "Storeys; without it, one per 3 m", minimum=0),
        Column("use", "text", "Use", "Such as `residential`, `retail` or an OSM `building` value"),
    ),
)

PLACES = Layer(
    "places",
    "points or polygons",
    "Destinations.",
    (Column("kind", "text", "Kind", f"One of {', '.join(PLACE_KINDS)}; or an OSM or INSEE code"),),
)

LANDSCAPE = Layer(
    "landscape",
    "lines or polygons",
    "Natural amenities and nuisances.",
    (Column("kind", "text", "Kind", f"One of {', '.join(LANDSCAPE_KINDS)}; or an OSM tag"),),
)

DWELLINGS = Layer(
    "dwellings",
    "points or polygons",
    "The whole housing stock, not only what was sold: a row per dwelling or per group of them.",
    (
        Column("count", "number", "Dwellings", "Dwellings in the row; 1 if absent", minimum=0),
        Column("dwelling_type", "text", "Dwelling type", "`house` or `flat`, or a synonym"),
        Column("area", "number", "Floor area", "Floor area of one dwelling", "m²", minimum=0),
        Column("rooms", "number", "Rooms", "Rooms of one dwelling", minimum=0),
        Column("year_built", "integer", "Year built", "Year of construction"),
    ),
)


def _share(name: str, label: str) -> Column:
    return Column(name, "number", label, f"Share of dwellings: {label.lower()}", "share", 0, 1)


CENSUS = Layer(
    "census",
    "polygons",
    "Census areas, with any of these shares of their dwellings.",
    (
        _share("built_before_1919", "Built before 1919"),
        _share("built_1919_1945", "Built from 1919 to 1945"),
        _share("built_1946_1990", "Built from 1946 to 1990"),
        _share("built_after_1990", "Built after 1990"),
        _share("owner_occupied", "Owner-occupied"),
        _share("social", "Social housing"),
        _share("second_homes", "Second homes"),
        _share("vacant", "Vacant"),
    ),
)

PARCELS = Layer("parcels", "polygons", "Plots of land. Only their outlines are used.")

SURROUNDINGS = (BUILDINGS, PLACES, LANDSCAPE, DWELLINGS, CENSUS, PARCELS)
