"""A stored valuation gives the answers that its release gave. Add new files; never renew these.

The towns are simulated, and between them they have every part that a stored market can have.
Each release's ``record.py`` made them.
"""

import gzip
import json
from functools import cache
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely

import geoposs

pytestmark = pytest.mark.filterwarnings("ignore::geoposs.GeopossWarning")

RECORDED = sorted(Path(__file__).parent.glob("*/*.answers.json.gz"))
#: So many evenly spaced rows of each answer are kept.
ROWS = 24
OF_STREETS = ["value_money", "lower_money", "upper_money", "yearly_change", "leading_reason"]


def halves(valuation):
    west, south, east, north = valuation.streets.total_bounds
    middle = (west + east) / 2
    boxes = [shapely.box(west, south, middle, north), shapely.box(middle, south, east, north)]
    return gpd.GeoDataFrame(index=["west", "east"], geometry=boxes, crs=valuation.streets.crs)


def greener(valuation):
    return valuation.streets.eval("landscape_green_distance = landscape_green_distance / 2")


QUESTIONS = {
    "streets": lambda v, homes: v.at().streets[OF_STREETS],
    "at a level": lambda v, homes: v.at(level=0.5).streets[OF_STREETS],
    "at a date": lambda v, homes: v.at("2022-03-31").streets[OF_STREETS],
    "at a later date": lambda v, homes: v.at("2026-01-01").streets[OF_STREETS],
    "at a home": lambda v, homes: v.at(home={"dwelling_type": "house"}).streets[OF_STREETS],
    "homes": lambda v, homes: v.homes(homes),
    "homes undated": lambda v, homes: v.homes(homes.drop(columns="date", errors="ignore")),
    "homes later": lambda v, homes: v.homes(homes, date="2026-01-01", level=0.8),
    "homes undescribed": lambda v, homes: v.homes(homes.filter(["address", "zone", "geometry"])),
    "comparables": lambda v, homes: v.comparables(homes[::8], count=5),
    "reasons": lambda v, homes: v.reasons(),
    "reasons of homes": lambda v, homes: v.reasons(homes=homes),
    "possibility": lambda v, homes: v.possibility(v.streets["value_money"].quantile([0.3, 0.7])),
    "possibility of homes": lambda v, homes: v.possibility([250_000, 400_000], homes=homes),
    "under": lambda v, homes: v.under(300_000),
    "summarise": lambda v, homes: v.summarise(),
    "summarise districts": lambda v, homes: v.summarise(halves(v)),
    "summarise types": lambda v, homes: v.summarise("dwelling_type"),
    "index": lambda v, homes: v.index(),
    "index districts": lambda v, homes: v.index(halves(v), period="year"),
    "index types": lambda v, homes: v.index("dwelling_type", period="year"),
    "change": lambda v, homes: v.change("2021-06-30"),
    "change districts": lambda v, homes: v.change("2021-06-30", "2023-06-30", by=halves(v)),
    "drivers": lambda v, homes: v.drivers(),
    "drivers by metric": lambda v, homes: v.drivers(by="metric"),
    "curve of a metric": lambda v, homes: v.curve("landscape_green_distance"),
    "curve of a trait": lambda v, homes: v.curve("area"),
    "what_if": lambda v, homes: v.what_if(greener(v)),
}
#: Between them, these read every stored part.
AFTER_REWRITING = ("at a date", "homes", "homes later", "drivers by metric")
#: What these gave was false, and the changelog says so. Their own tests hold what is left of them.
CORRECTED = ("comparables", "reasons of homes")


def cells_of(answer):
    """Some rows of an answer, with its index, as lists of numbers and text by column."""
    table = pd.DataFrame(answer).select_dtypes(exclude="geometry")
    table = table.iloc[np.unique(np.linspace(0, len(table) - 1, ROWS).astype(int))]
    columns = {str(name): cells for name, cells in table.items()}
    columns["(index)"] = pd.Series(table.index.to_flat_index())
    return {
        name: [float(f"{cell:.7g}") for cell in cells.astype(float)]
        if cells.dtype.kind in "iuf"
        else [str(cell) for cell in cells.astype(object).where(cells.notna(), "")]
        for name, cells in columns.items()
    }


@cache
def recorded(path):
    return json.loads(gzip.decompress(path.read_bytes()))


def homes_of(record, crs):
    homes = pd.DataFrame(record["homes"])
    return gpd.GeoDataFrame(homes, geometry=gpd.GeoSeries.from_wkt(homes["geometry"]), crs=crs)


@pytest.fixture(scope="module")
def opened(tmp_path_factory):
    """Open the GeoPackage beside some answers: as it is, or written again in today's format."""

    @cache
    def valuation(answers, is_rewritten):
        path = tmp_path_factory.mktemp("stored") / "value.gpkg"
        if is_rewritten:
            valuation(answers, False).to_gpkg(path)
        else:
            stored = answers.with_name(answers.name.replace("answers.json", "gpkg"))
            path.write_bytes(gzip.decompress(stored.read_bytes()))
        return geoposs.read_gpkg(path)

    return valuation


@pytest.mark.parametrize(
    ("path", "question", "is_rewritten"),
    [
        pytest.param(path, question, again, id=f"{path.name.partition('.')[0]}-{question}-{again}")
        for path in RECORDED
        for question in recorded(path)["answers"]
        if question not in CORRECTED
        for again in [False, True][: 1 + (question in AFTER_REWRITING)]
    ],
)
def test_a_stored_valuation_gives_the_answers_it_gave(opened, path, question, is_rewritten):
    valuation, record = opened(path, is_rewritten), recorded(path)
    found = cells_of(QUESTIONS[question](valuation, homes_of(record, valuation.streets.crs)))
    assert_same(found, record["answers"][question])


@pytest.mark.parametrize("path", RECORDED, ids=lambda path: path.name.partition(".")[0])
def test_the_reasons_of_homes_are_kept_where_they_were_true(opened, path):
    """Other types started from the reference home, and trees were given their columns mixed up."""
    valuation, record = opened(path, False), recorded(path)
    homes = homes_of(record, valuation.streets.crs)
    found = pd.DataFrame(cells_of(QUESTIONS["reasons of homes"](valuation, homes)))
    expected = pd.DataFrame(record["answers"]["reasons of homes"])
    assert_same(found.to_dict("list"), expected[["value"]].to_dict("list"))
    if valuation.market.estimator.corrections.trees:
        expected = expected[["typical", "greenery", "own_sale", "assessment"]]
    kept = np.isclose(found["typical"], expected["typical"])
    assert kept.mean() > 0.6
    assert_same(found[kept].to_dict("list"), expected[kept].to_dict("list"))


@pytest.mark.parametrize("path", RECORDED, ids=lambda path: path.name.partition(".")[0])
def test_the_grid_loses_only_its_circular_column(opened, path):
    valuation, record = opened(path, True), recorded(path)
    grid = QUESTIONS["comparables"](valuation, homes_of(record, valuation.streets.crs))
    old = pd.DataFrame(record["answers"]["comparables"])
    assert set(old) - set(grid) == {"for_building", "(index)"}
    assert (~grid["own"]).groupby("home").sum().eq(5).all()
    own = grid.index[grid["own"]].to_flat_index().map(str)
    assert old.query("own == 'True'")["(index)"].isin(own).all()


def assert_same(found, answer):
    for name, expected in answer.items():
        if isinstance(expected[0], float):
            slack = 1e-5 * np.abs(np.nan_to_num(expected)).max() + 1e-6
            expected = pytest.approx(expected, rel=1e-4, abs=slack, nan_ok=True)
        assert found[name] == expected, name
