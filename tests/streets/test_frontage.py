import numpy as np

from geoposs.streets.frontage import takes_sales, with_frontage
from geoposs.streets.layout import Layout


def row_of(sketch, count, **columns):
    return sketch(*(f"LINESTRING ({x}00 0, {x + 1}00 0)" for x in range(count)), **columns)


def test_names_bar_ring_roads_and_bridges_but_not_streets_called_after_them(sketch):
    barred = ["Boulevard Périphérique", "Pont Neuf", "Key Bridge", "Pan-Island Expressway"]
    ordinary = ["Rue du Pont", "Pont Street", "Bridge Road", "Rue du Tunnel", "Cambridge", None]
    streets = row_of(sketch, 10, name=barred + ordinary)
    assert takes_sales(streets, by_name=True).tolist() == [False] * 4 + [True] * 6
    assert takes_sales(streets).all()


def test_a_street_is_not_judged_by_its_own_lack_of_sales(sketch):
    openness, green = np.full(20, np.nan), np.zeros(20)
    openness[[1, 2, 19]], green[4] = [1, 1, 0.5], 0.9
    streets = row_of(sketch, 20, fabric_openness=openness, landscape_green_50=green)
    sold_at = Layout(streets).centres[2] + np.linspace([0, 10], [320, 10], 30)
    marks = with_frontage(streets, Layout(streets), np.arange(20) == 2, sold_at)["fronted"]
    # Nothing is built on 1, and 4 runs through a wood. No sale is near those beyond 8.
    assert np.flatnonzero(~marks).tolist() == [1, 4]


def test_a_road_that_passes_homes_without_serving_them_has_none(sketch):
    def along(y):
        return [f"LINESTRING ({x}00 {y}, {x + 1}00 {y})" for x in range(10)]

    # Side streets join the quay. None joins the road below it, the trunk roads or the lane.
    roads = {"Quay": 0, "Bank Drive": -15, "Flyway": 500, "Country Road": 1000, "Lane": 1500}
    sides = [f"LINESTRING ({x}00 0, {x}00 90)" for x in range(10)]
    names = np.array([*np.repeat(list(roads), 10), *(f"Side {x}" for x in range(10))])
    classes = np.where(np.isin(names, ["Flyway", "Country Road"]), "trunk", "residential")
    lines = [*(line for y in roads.values() for line in along(y)), *sides]
    streets = sketch(*lines, name=names, highway=classes, fabric_openness=0.5)
    layout = Layout(streets)
    sold_on = np.isin(names, ["Quay", "Country Road"]) | (np.arange(60) == 12)
    homes = layout.centres[np.isin(names, ["Quay", "Country Road"])]
    sold_at = np.vstack([layout.centres[12], *(homes + np.array([x, 9]) for x in (-20, 0, 20))])
    marks = with_frontage(streets, layout, sold_on, sold_at)["fronted"]
    assert sorted(names[~marks]) == ["Bank Drive"] * 10 + ["Flyway"] * 10
