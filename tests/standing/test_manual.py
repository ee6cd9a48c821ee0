"""The manual runs: each page's commands and code blocks are executed, in order, on real data.

A new example is run without being listed. If it names a file or a variable that no block of its
page makes, give that one line in `FILES` or `NAMES`.

The data is a district of Cambridge, Massachusetts. Its dates are moved on to the manual's years,
and since the roll has no rooms, those are made from the floor areas.
"""

# ruff: noqa: E501

import gzip
import re
import shlex
import shutil
import warnings
from functools import cached_property
from pathlib import Path

import geopandas as gpd
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pyrosm
import pytest
import shapely
from sklearn.ensemble import HistGradientBoostingRegressor
from typer.testing import CliRunner

import geoposs
from geoposs.cli import app

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(sh|console|python)\n(.*?)^```", re.S | re.M)

# fmt: off
#: Lines of a shell that are not run here, and why.
NOT_RUN = {
    r"venv|pip install|brew install|without\.txt": "It installs, as .ci/run does.",
    r"python benchmarks/": "A benchmark takes minutes or hours.",
    r"--download": "It needs the internet. tests/io/osm runs it against a server of its own.",
}
#: What is put in place of something that is too large for a test, or does not fit its data.
IN_PLACE_OF = {
    "geoposs demo": "geoposs demo --size 200",
    "simulate_town()": "simulate_town(size=300)",
    'Client("tcp://scheduler:8786")': "Client(processes=False, dashboard_address=None)",
    "other-buildings.gpkg": "other-buildings.gpkg --landscape landscape.gpkg",
    "streets.gpkg --sales sales.csv -o study": "wider.gpkg --sales wider.csv --rate 0.2 --repeats 1 --split random -o study",
    "within=500": "within=200, placebos=9",
    "--within 500": "--within 200 --placebos 9",
    "against=500": "against=800",
    "/data/buildings": "buildings",
}
#: How to write each file that the examples read, from the `District` d.
FILES = {
    "sales.csv": lambda d: d.rows,
    "sales.parquet": lambda d: d.sales,
    "wider.csv": lambda d: District(d.data, 750).all_rows,
    "wider.gpkg": lambda d: District(d.data, 750).layer("streets"),
    "2023.csv": lambda d: d.of_year(2023),
    "2024.csv": lambda d: d.of_year(2024),
    "new-sales.csv": lambda d: d.all_rows[d.all_rows["date"] >= "2024"],
    "homes.csv": lambda d: d.rows.drop(columns=["price", "date"]).dropna(subset="area")[:3],
    "with-plots.csv": lambda d: d.with_plots,
    "houses.csv": lambda d: d.with_plots.drop(columns=["price", "date"]).dropna(subset="area")[1:3],
    "deeds.csv": lambda d: d.rows.drop(columns=["rooms", "built"]),
    "roll.csv": lambda d: d.rows[["parcel", "unit", "built"]].drop_duplicates("parcel").assign(pin=lambda t: t["parcel"]),
    "sales.xlsx": lambda d: d.rows[["price", "date"]].assign(no=d.doors["number"], street=d.doors["street"]),
    "addresses.csv": lambda d: d.doors.drop_duplicates(["number", "street"]),
    "flats.csv": lambda d: d.flats,
    "new.csv": lambda d: d.flats.drop(columns="bill")[:5],
    "streets.gpkg": lambda d: d.layer("streets"),
    "streets/part.parquet": lambda d: d.layer("streets"),
    "city.gpkg:roads": lambda d: d.layer("streets"),
    "buildings.gpkg": lambda d: d.layer("buildings"),
    "buildings/part.parquet": lambda d: d.layer("buildings"),
    "parks.gpkg": lambda d: d.layer("landscape").query("kind == 'green'")[["geometry"]],
    "landscape.gpkg": lambda d: d.layer("landscape"),
    "districts.gpkg": lambda d: d.districts,
    "wards.gpkg": lambda d: d.districts,
    "incomes.csv": lambda d: pd.DataFrame({"name": ["West", "East"], "budget": [500_000, 800_000]}),
    "stations.csv": lambda d: d.stations.to_crs(4326).to_wkt(),
    "other.gpkg": lambda d: d.layer("streets", east=1_500),
    "other-buildings.gpkg": lambda d: d.layer("buildings", east=1_500),
    "value.gpkg": lambda d: d.valuation,
    "area.osm.pbf": lambda d: Path(pyrosm.get_data("test_pbf")).read_bytes(),
    "town.geojson": lambda d: gpd.GeoDataFrame(geometry=[shapely.box(26.93, 60.52, 26.97, 60.54)], crs=4326),
    "ValeursFoncieres-2024.txt": lambda d: d.raw("dvf_raw_nice_2025s1.txt"),
    "parcelles.gpkg": lambda d: d.french_parcels(),
    "pp-2024.csv": lambda d: d.raw("uk_ppd_export.csv"),
    "codepo_gb/Data/ne.csv": lambda d: d.british_postcodes(),
}
#: The variables that the examples take as given.
NAMES = {
    "geoposs": lambda d: geoposs,
    "pd": lambda d: pd,
    "plt": lambda d: plt,
    "HistGradientBoostingRegressor": lambda d: HistGradientBoostingRegressor,
    "sales": lambda d: d.sales,
    "streets": lambda d: d.streets,
    "valuation": lambda d: d.valuation,
    "buildings": lambda d: d.layer("buildings"),
    "places": lambda d: d.layer("places"),
    "landscape": lambda d: d.layer("landscape"),
    "trees": lambda d: d.layer("places")[["geometry"]],
    "new_park": lambda d: d.layer("buildings")[["geometry"]][:1].assign(kind="green"),
    "districts": lambda d: d.districts.assign(income=[120_000, 200_000]),
    "wards": lambda d: d.districts,
    "stations": lambda d: d.stations,
    "segment": lambda d: 0,
    "frame": lambda d: d.sales[:3],
    "homes": lambda d: d.sales[:3],
    "houses": lambda d: d.sales[:3].assign(lot=400),
    "valued": lambda d: d.valuation.homes(d.sales[:3]),
    "grid": lambda d: d.valuation.comparables(d.sales[:3]),
    "study": lambda d: geoposs.ratio_study("assessed", "price", sales=d.sales),
    "values": lambda d: d.sales["assessed"].to_numpy(),
    "prices": lambda d: d.sales["price"].to_numpy(),
}
# fmt: on


class District:
    """The middle of the city, with its sales as the register has them."""

    def __init__(self, data, metres=450):
        self.data = data
        sales = gpd.read_parquet(data / "cambridge" / "sales.parquet").to_crs(26986)
        self.outline = shapely.Point(sales.geometry.x.median(), sales.geometry.y.median()).buffer(
            metres
        )
        sales = sales[sales.within(self.outline)]
        dates = pd.to_datetime(sales["sale_date"]) + pd.DateOffset(years=7)
        sales = sales.assign(date=dates)[dates.dt.year <= 2024].reset_index(drop=True)
        rooms = (sales["gross_sqft"] / 300).round()
        self.all_rows = sales[["price", "date", "address", "parcel", "unit"]].assign(
            area=sales["gross_sqft"] * 0.3048**2,
            dwelling_type=sales["home_type"].replace({"condo": "flat", "two-family": "APT"}),
            rooms=rooms,
            nb_pieces=rooms,
            built=sales["year_built"],
            assessed=sales["assessed_before"],
            lon=sales.to_crs(4326).geometry.x,
            lat=sales.to_crs(4326).geometry.y,
        )
        self.rows = self.all_rows[self.all_rows["date"].between("2020-01-01", "2024-09-30")]
        self.doors = self.rows["address"].str.extract(r"(?P<number>\S+) (?P<street>.*)")
        self.doors = self.doors.assign(east=sales.geometry.x, north=sales.geometry.y - 400_000)

    def layer(self, name, east=0):
        whole = gpd.read_parquet(self.data / "cambridge" / f"{name}.parquet")
        outline = shapely.affinity.translate(self.outline, east).buffer(
            100 + 900 * (name == "landscape")
        )
        return whole[whole.intersects(outline)].reset_index(drop=True)

    @cached_property
    def sales(self):
        return geoposs.read_sales(self.rows)

    @cached_property
    def streets(self):
        layers = {name: self.layer(name) for name in ("buildings", "landscape")}
        streets = self.layer("streets").poss.segments().poss.measure(**layers)
        return streets.assign(noise_db=streets["landscape_major_road_distance"] ** -0.1)

    @cached_property
    def valuation(self):
        return self.streets.poss.value(self.sales, traits=["rooms", "built"])

    @cached_property
    def districts(self):
        west, south, east, north = self.outline.bounds
        middle = (west + east) / 2
        boxes = [shapely.box(west, south, middle, north), shapely.box(middle, south, east, north)]
        return gpd.GeoDataFrame({"name": ["West", "East"]}, geometry=boxes, crs=26986)

    @cached_property
    def stations(self):
        return self.districts.assign(
            geometry=self.districts.centroid, opened=["2022-03-01", "2022-09-01"]
        )

    @cached_property
    def flats(self):
        rows = self.rows.dropna(subset=["built", "area"])
        return pd.DataFrame(
            {
                "era": np.where(rows["built"] > 1940, "new", "old"),
                "kind": rows["dwelling_type"],
                "bill": np.where(rows["area"] > 100, "high", "low"),
            }
        )

    @cached_property
    def with_plots(self):
        """The roll has no bare plots, so these are made from every fifth sale."""
        rows = self.rows.assign(lot=3 * self.rows["area"])
        plots = rows[::5].assign(dwelling_type="Vacant land", price=rows["price"] // 3)
        return pd.concat([rows, plots[["price", "date", "dwelling_type", "lot", "lon", "lat"]]])

    def of_year(self, year):
        rows = self.all_rows[self.all_rows["date"].dt.year == year]
        return rows.assign(size=rows["area"] / 0.3048**2).drop(columns="area")

    def raw(self, name):
        return gzip.decompress((self.data / "raw-samples" / f"{name}.gz").read_bytes())

    def french_parcels(self):
        sales = gpd.read_parquet(self.data / "nice" / "sales.parquet").dropna(subset="geometry")
        return sales.drop_duplicates("id_parcelle")[["id_parcelle", "geometry"]].set_axis(
            ["id", "geometry"], axis=1
        )

    def british_postcodes(self):
        """As Code-Point Open lays them out, at made-up places in Newcastle."""
        codes = pd.read_csv(self.data / "raw-samples" / "uk_ppd_export.csv.gz")["postcode"]
        lines = (
            f'"{code}",10,{420_000 + 7 * at},{564_000 + at % 97 * 30},"E92000001","","","","E08000021","E05011456"\n'
            for at, code in enumerate(codes.dropna().unique())
        )
        return "".join(lines).encode()


def write(content, name):
    path, _, layer = name.partition(":")
    (path := Path(path)).parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, bytes):
        path.write_bytes(content)
    elif isinstance(content, geoposs.Valuation):
        content.to_gpkg(path)
    elif path.suffix in (".gpkg", ".geojson"):
        content.to_file(path, layer=layer or None)
    elif path.suffix == ".parquet":
        content.to_parquet(path)
    else:
        getattr(content, {".csv": "to_csv", ".xlsx": "to_excel"}[path.suffix])(path, index=False)


@pytest.fixture(scope="module")
def district(real_data, tmp_path_factory):
    """The district, with its files in its `folder`."""
    found = District(real_data)
    found.folder = tmp_path_factory.mktemp("manual")
    with pytest.MonkeyPatch.context() as patch, warnings.catch_warnings(action="ignore"):
        patch.chdir(found.folder)
        for name, content in FILES.items():
            write(content(found), name)
    return found


def examples(page):
    """Each block of Python, and each line of a shell, with the stand-ins put in."""
    for language, text in BLOCK.findall(page.read_text(encoding="utf-8")):
        for large, small in IN_PLACE_OF.items():
            text = text.replace(large, small)
        if language == "python":
            yield "python", text
            continue
        lines = text.replace("\\\n", "").replace(".venv/bin/geoposs", "geoposs").splitlines()
        lines = [line[2:] for line in lines if line[:2] == "$ "] if language == "console" else lines
        for line in map(str.strip, "&&".join(lines).split("&&")):
            if line and not any(re.search(pattern, line) for pattern in NOT_RUN):
                yield "sh", line


def commands_that_run():
    lines = [text for page in PAGES for language, text in examples(page) if language == "sh"]
    return {line.split()[1] for line in lines}


def run_command(line):
    program, *words = shlex.split(line, comments=True)
    assert program == "geoposs", f"Say in NOT_RUN why this is not run: {line}"
    outcome = CliRunner().invoke(app, words, catch_exceptions=False)
    assert outcome.exit_code == 0, f"{line}\n{outcome.stderr}"


@pytest.mark.filterwarnings("ignore::geoposs.GeopossWarning")
@pytest.mark.parametrize("page", [p for p in PAGES if any(examples(p))], ids=lambda page: page.name)
def test_a_pages_examples_run(page, district, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(district.folder, tmp_path / "page"))
    names = {}
    for language, text in examples(page):
        if language == "sh":
            run_command(text)
            continue
        wanted = (NAMES.keys() & re.findall(r"\w+", text)) - names.keys()
        names |= {name: NAMES[name](district) for name in wanted}
        exec(compile(text, page.name, "exec"), names)
        plt.close("all")
