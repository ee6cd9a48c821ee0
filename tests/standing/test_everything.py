"""Everything by everything: each question, figure, writer and command on each kind of valuation.

Each gives a sound answer. It may give one of our own errors instead only where it `needs` what
that kind `lacks`. A new question, command, kind or city joins with one line in its table.
"""

# ruff: noqa: E501

import gzip
import io
import re
import runpy
import shlex
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

import geopandas as gpd
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import shapely
import typer
from matplotlib.axes import Axes
from typer.testing import CliRunner

import geoposs
from geoposs.cli import app
from geoposs.datasets.town import DRIVERS
from geoposs.display.answers.catalogue import QUESTIONS as DRAWN

pytestmark = [
    pytest.mark.filterwarnings("ignore::geoposs.GeopossWarning"),
    pytest.mark.filterwarnings("error::RuntimeWarning:geoposs"),
]
RELEASED = Path(__file__).parents[1] / "released"


class Row(NamedTuple):
    """A question, as a function of a valuation `v` and its `Case` `c`, or a command's line."""

    run: Callable | str
    needs: str = ""


# fmt: off
#: Each name starts with the method's. Every answer that has a figure is also drawn.
QUESTIONS = {
    "at": Row(lambda v, c: v.at(level=0.5).streets.filter(like="_money")),
    "at a date": Row(lambda v, c: v.at(c.earlier).streets.filter(like="_money"), "dates"),
    "at a home": Row(lambda v, c: v.at(home={"area": 80}).streets.filter(like="_money"), "areas"),
    "homes": Row(lambda v, c: v.homes(c.homes)),
    "homes as if unsold": Row(lambda v, c: v.homes(c.sold, own_sales=False), "sales"),
    "land": Row(lambda v, c: v.land(c.homes), "plots"),
    "at a plot": Row(lambda v, c: v.at(home={"dwelling_type": "plot", "lot": 400}).plot(), "plots"),
    "comparables": Row(lambda v, c: v.comparables(c.homes), "sales"),
    "comparables by hand": Row(lambda v, c: v.comparables(c.homes, sales=c.sold[:3]), "sales"),
    "reasons as if unsold": Row(lambda v, c: v.reasons(homes=c.sold, own_sales=False), "sales"),
    "possibility": Row(lambda v, c: v.possibility([c.budget])),
    "possibility of homes": Row(lambda v, c: v.possibility([c.budget], homes=c.homes)),
    "under": Row(lambda v, c: v.under(c.budget)),
    "under local budgets": Row(lambda v, c: v.under("budget", by=c.districts.assign(budget=[c.budget, np.nan, 1]))),
    "summarise": Row(lambda v, c: v.summarise(), "names"),
    "summarise districts": Row(lambda v, c: v.summarise(c.districts)),
    "summarise types": Row(lambda v, c: v.summarise("dwelling_type"), "types sales"),
    "index": Row(lambda v, c: v.index(), "dates sales"),
    "index of districts": Row(lambda v, c: v.index(c.districts, period="year"), "dates sales"),
    "change": Row(lambda v, c: v.change(c.earlier), "dates"),
    "change of districts": Row(lambda v, c: v.change(c.earlier, by=c.districts), "dates"),
    "impact": Row(lambda v, c: v.impact(c.station, c.earlier, within=250, placebos=9), "dates sales"),
    "impact by period": Row(lambda v, c: v.impact(c.station, c.earlier, within=250, by="period", placebos=9), "dates sales"),
    "backtest": Row(lambda v, c: c.backtest, "dates sales"),
    "partition": Row(lambda v, c: v.partition(), "sales own-sales"),
    "partition by scale": Row(lambda v, c: v.partition("scale"), "sales own-sales"),
    "partition by family": Row(lambda v, c: v.partition("family"), "sales own-sales"),
    "partition by metric": Row(lambda v, c: v.partition("metric")),
    "drivers": Row(lambda v, c: v.drivers()),
    "drivers' stability": Row(lambda v, c: v.drivers("metric", stability=True), "sales"),
    "drivers among districts": Row(lambda v, c: v.drivers(among=c.districts), "sales tested-metrics"),
    "curve": Row(lambda v, c: v.curve(c.metric), "tested-metrics"),
    "curve among types": Row(lambda v, c: v.curve(c.metric, among="dwelling_type"), "sales types tested-metrics"),
    "curve of a trait": Row(lambda v, c: v.curve("area"), "areas sales"),
    "reasons": Row(lambda v, c: v.reasons()),
    "reasons of a segment": Row(lambda v, c: v.reasons(v.streets.index[3])),
    "reasons of homes": Row(lambda v, c: v.reasons(homes=c.homes)),
    "what_if": Row(lambda v, c: v.what_if(v.streets.assign(**{c.metric: v.streets[c.metric] / 2}))),
    "dependencies": Row(lambda v, c: v.dependencies().draw(), "sales"),
    "dependencies as they are": Row(lambda v, c: v.dependencies(location="kept").draw(), "sales"),
    "update": Row(lambda v, c: repr(c.later), "sales"),
    "compare": Row(lambda v, c: c.later.compare(v), "sales"),
    "compare homes": Row(lambda v, c: c.later.compare(v, homes=c.homes), "sales"),
    "compare homes as if unsold": Row(lambda v, c: c.later.compare(v, homes=c.homes, own_sales=False), "sales"),
    "methods": Row(lambda v, c: v.methods(), "today's-methods"),
    "summary": Row(lambda v, c: repr(v) + v._repr_html_()),
    "plot": Row(lambda v, c: v.plot()),
    "plot ranges": Row(lambda v, c: v.plot("range")),
    "plot a segment": Row(lambda v, c: v.plot(segment=v.streets.index[3])),
    "to_gpkg": Row(lambda v, c: v.to_gpkg("out.gpkg", homes=c.homes, areas=c.districts)),
    "to_gpkg in public": Row(lambda v, c: v.to_gpkg("out.gpkg", homes=c.homes, sales=False), "cover"),
    "to_report": Row(lambda v, c: v.to_report("out.html", districts=c.districts)),
    "to_report tested": Row(lambda v, c: v.to_report("out.html", homes=[], sales=True, backtest=c.backtest), "dates sales"),
    "to_sheet": Row(lambda v, c: v.to_sheet("out.pdf", c.homes[3:4]), "sales"),
    "to_report in French": Row(lambda v, c: v.to_report("out.html", homes=[], sales=True, language="fr")),
    "to_excel": Row(lambda v, c: v.to_excel("out.xlsx")),
    "explore": Row(lambda v, c: v.explore(homes=[]).save("out.html")),
    "poss.place": Row(lambda v, c: v.streets.poss.place(c.new)),
    "poss.types": Row(lambda v, c: v.streets.poss.types(3)),
    "poss.profiles": Row(lambda v, c: v.streets.poss.profiles(v.streets.poss.types(3))),
    "poss.plot_profiles": Row(lambda v, c: v.streets.poss.plot_profiles(v.streets.poss.types(3))),
    "poss.deciles": Row(lambda v, c: v.streets.poss.deciles()),
    "poss.clusters": Row(lambda v, c: v.streets.poss.clusters()),
    "poss.to_gpkg": Row(lambda v, c: v.streets.poss.to_gpkg("out.gpkg")),
    "poss.plot_distribution": Row(lambda v, c: v.streets.poss.plot_distribution(v.streets.index[3])),
    "poss.plot_predicted": Row(lambda v, c: v.streets.poss.plot_predicted()),
    "poss.plot_moran": Row(lambda v, c: v.streets.poss.plot_moran()),
    "poss.plot_clusters": Row(lambda v, c: v.streets.poss.plot_clusters()),
    "poss.plot_shap_summary": Row(lambda v, c: v.streets.poss.plot_shap_summary(v.model)),
    "poss.plot_shap_dependence": Row(lambda v, c: v.streets.poss.plot_shap_dependence(v.model)),
    "poss.plot_shap_map": Row(lambda v, c: v.streets.poss.plot_shap_map(v.model)),
}

#: Braces are filled from the `Case`. Each file whose name starts with "out" must be written.
COMMANDS = [
    Row("check {new_file} --streets {file}:streets"),
    Row("run --streets {file}:streets --sales {new_file} --metric fabric_length -o out.gpkg"),
    Row("predict --model {file} --streets {file}:streets -o out.gpkg", "layers"),
    Row("audit {new_file} --values assessed -o out.csv", "exact-prices"),
    Row("homes {file} {homes_file} -o out.csv --reasons out.xlsx --comparables out.parquet", "sales"),
    Row("audit {new_file} --beside {file} -o out.csv", "exact-prices sales homes"),
    Row("homes {file} {homes_file} --no-own-sales -o out.xlsx --reasons out.csv", "sales"),
    Row("under {file} {budget} -o out.gpkg"),
    Row("under {file} {budget} --by {districts_file} -o out.csv"),
    Row("impact {file} {station_file} {earlier} --within 250 --by distance --placebos 9 -o out.gpkg", "dates sales"),
    Row("land {file} {homes_file} -o out.gpkg --plot out.png", "plots"),
    Row("summarise {file} --by {districts_file} -o out.geojson"),
    Row("index {file} -o out.xlsx", "dates sales"),
    Row("change {file} {earlier} -o out.csv", "dates"),
    Row("backtest {file} --by {districts_file} -o out.csv", "dates sales"),
    Row("partition {file} -o out.gpkg", "sales own-sales"),
    Row("drivers {file} -o out.gpkg"),
    Row("curve {file} {metric} -o out.csv --plot out.png", "tested-metrics"),
    Row("update {file} {new_file} -o out.gpkg", "sales"),
    Row("compare {later_file} {file} -o out.csv", "sales"),
    Row("compare {later_file} {file} --homes {homes_file} --no-own-sales -o out.csv", "sales"),
    Row("metrics {metric}"),
    Row("publish {file} out.gpkg --language es"),
]
#: These take no valuation. The manual's examples run them, which is checked.
COMMANDS_IN_THE_MANUAL = {"demo", "study", "graph"}

#: Each makes a `Case`, and says what that lacks.
KINDS = {
    "by points": lambda: fitted(town().sales, traits=["built"], buildings=town().buildings),
    "by addresses": lambda: fitted(by_address(town().sales), "tested-metrics own-sales", per_area=True, area_unit="sqft"),
    "with ranges": lambda: fitted(in_bands(town().sales), "exact-prices", level=0.8),
    "without dates or areas": lambda: fitted(town().sales[["price", "geometry"]], "dates areas types names"),
    "with unvalued homes": lambda: fitted(with_misfits(town().sales), keep="all"),
    "with plots": lambda: fitted(with_plots(town().sales), traits=["built"]),
    "of land": lambda: of_land(fitted(with_plots(town().sales))),
    "updated": lambda: updated(plain()),
    "format 4 less its sales": lambda: without_sales(plain()),
    "format 3": lambda: stored("0.3.0/points-v3", "today's-methods"),
    "format 2": lambda: stored("0.2.0/town-v2", "today's-methods"),
}
#: These hold no market, so every command that asks a question must say so.
WITHOUT_A_MARKET = ["0.1.0/town-v1", "0.1.0/awkward-v1", "0.3.0/public-v3"]

#: For each real city: how its sales are read, the column of their sizes, and some traits.
CITIES = {
    "nice": ({}, "surface_reelle_bati", ["nombre_pieces_principales"]),
    "paris": ({}, "surface_reelle_bati", []),
    "cambridge": ({"area": "gross_sqft"}, "gross_sqft", ["year_built", "assessed_before"]),
    "singapore": ({}, "floor_area_sqm", ["storey_range"]),
    "washington": ({"area": "GBA", "area_unit": "sqft"}, "GBA", ["GRADE"]),
    "lucas": ({"area": "TLA", "area_unit": "sqft"}, "TLA", ["rooms"]),
}
#: The questions that each real city is asked.
OF_CITIES = [
    "summary", "methods", "homes", "homes as if unsold", "comparables", "reasons of homes",
    "summarise districts", "index", "impact", "drivers", "backtest", "to_report tested", "to_gpkg in public",
]
# fmt: on


@dataclass(frozen=True)
class Case:
    """A valuation, some `homes` of which a few can get no value, and some `new` sales."""

    valuation: geoposs.Valuation
    homes: pd.DataFrame
    new: pd.DataFrame
    lacks: str = ""
    folder: Path = Path()
    #: The file as its release wrote it, if there is one.
    stored: bytes = b""

    @cached_property
    def districts(self):
        streets = self.valuation.streets
        west, south, east, north = streets.total_bounds
        middle = streets.geometry.bounds["minx"].median()
        beyond = shapely.box(2 * east - west, south, 3 * east - 2 * west, north)
        boxes = [shapely.box(west, south, middle, north), shapely.box(middle, south, east, north)]
        names = {"name": ["West", "East", "No streets"]}
        return gpd.GeoDataFrame(names, geometry=[*boxes, beyond], crs=streets.crs)

    @property
    def sold(self):
        return self.valuation.used_sales[:8]

    @cached_property
    def station(self):
        return self.valuation.streets[["geometry"]].dissolve().centroid.to_frame("geometry")

    @cached_property
    def backtest(self):
        return self.valuation.backtest()

    @cached_property
    def later(self):
        return self.valuation.update(self.new)

    @property
    def budget(self):
        return 300_000

    @property
    def earlier(self):
        return f"{(self.valuation.date or pd.Timestamp('2024')) - pd.DateOffset(years=2):%Y-%m-%d}"

    @property
    def metric(self):
        return self.valuation.drivers(by="metric").index[0]

    @cached_property
    def file(self):
        if self.stored:
            (self.folder / "value.gpkg").write_bytes(self.stored)
        else:
            self.valuation.to_gpkg(self.folder / "value.gpkg")
        return self.folder / "value.gpkg"

    @cached_property
    def later_file(self):
        if "sales" in self.lacks.split():
            return self.file
        self.later.to_gpkg(self.folder / "later.gpkg")
        return self.folder / "later.gpkg"

    @property
    def homes_file(self):
        return self._saved(self.homes, "homes")

    @property
    def new_file(self):
        return self._saved(self.new, "new")

    @property
    def districts_file(self):
        return self._saved(self.districts, "districts")

    @property
    def station_file(self):
        return self._saved(self.station, "station")

    def _saved(self, table, name):
        table.to_parquet(self.folder / f"{name}.parquet")
        return self.folder / f"{name}.parquet"


@cache
def town():
    return geoposs.simulate_town(size=200, sales=460)


@cache
def measured():
    return town().streets.poss.measure(**town().layers, metrics=list(DRIVERS))


@cache
def plain():
    return fitted(town().sales)


def fitted(sales, lacks="", **options):
    streets = measured()
    if "names" in lacks:
        streets = streets.drop(columns="name").set_axis([f"s{row}" for row in streets.index])
    valuation = streets.poss.value(sales[:-60], **options)
    return case_of(valuation, sales[-60:], f"{lacks} layers")


def case_of(valuation, new, lacks, stored=b""):
    """The homes are some of the `new` sales. The last has no place."""
    homes = new[:8].drop(columns=["price", "price_low", "price_high"], errors="ignore")
    places = homes.columns.intersection(["geometry", "address"])
    homes.loc[homes.index[-1], places] = None
    new = new.assign(assessed=new.filter(like="price").mean(axis=1) * np.linspace(0.8, 1, len(new)))
    return Case(valuation, homes, new, lacks + " plots" * (not valuation.has_land), stored=stored)


def by_address(sales):
    streets = town().streets
    street = streets["name"].to_numpy()[streets.sindex.nearest(sales.geometry, False)[1]]
    number = (sales.geometry.x + sales.geometry.y) // 30 % 100 + 1
    lines = number.astype(int).astype(str) + " " + street
    return pd.DataFrame(sales.drop(columns="geometry")).assign(address=lines)


def in_bands(sales):
    area, price = sales["area"] // 20 * 20, sales["price"] // 25_000 * 25_000
    return sales.drop(columns=["area", "price", "true_value"]).assign(
        area_low=area,
        area_high=area + 19,
        price_low=price.clip(upper=500_000),
        price_high=(price + 24_999).where(price < 500_000),
    )


def with_misfits(sales):
    """Among the last year's sales are a palace, homes of no known size, and one out of town."""
    sales, latest = sales.copy(), sales["date"][:400].nlargest(9).index
    sales.loc[latest[0], ["area", "price"]] *= 30
    sales.loc[latest[1:8], ["area", "dwelling_type"]] = np.nan
    sales.loc[[latest[8], 400], "geometry"] = sales.translate(0, 5_000)[latest[8]]
    sales.loc[401, "area"] = 0
    return sales


def with_plots(sales):
    """Every third sale is of a bare plot."""
    sales, is_plot = sales.assign(lot=4 * sales["area"]), sales.index % 3 == 0
    sales.loc[is_plot, ["area", "built", "dwelling_type"]] = np.nan, np.nan, "plot"
    return sales.assign(price=sales["price"].mask(is_plot, sales["price"] // 3))


def of_land(case):
    land = case.valuation.at(case.valuation.land_market.latest, home={"dwelling_type": "plot"})
    homes = case.homes.assign(dwelling_type="plot")
    return replace(case, valuation=land, homes=homes, lacks="areas types layers plots homes")


def updated(case):
    return replace(case, valuation=case.valuation.update(case.new[:30]))


def without_sales(case):
    """As when the layer of sales was deleted in a GIS."""
    return replace(case, valuation=replace(case.valuation, sales=None), lacks="sales layers plots")


def stored(name, lacks):
    content = gzip.decompress((RELEASED / f"{name}.gpkg.gz").read_bytes())
    Path("stored.gpkg").write_bytes(content)
    valuation = geoposs.read_gpkg("stored.gpkg")
    sold = valuation.used_sales[:60]
    given = ["price", "date", "geometry", *valuation.home, "assessed_value"]
    new = sold.filter(given).set_geometry(sold.translate(6, 6)).assign(price=sold["price"] + 900)
    return case_of(valuation, new.reset_index(drop=True), f"{lacks} layers", content)


def real(folder):
    """The streets around a middling sale and the three largest homes, with every row near them."""
    reading, size, traits = CITIES[folder.name]
    rows = gpd.read_parquet(folder / "sales.parquet")
    points = rows.geometry.to_crs(rows.estimate_utm_crs())
    middle = points[[points.distance(shapely.Point(points.x.median(), points.y.median())).idxmin()]]
    largest = points[rows[size][points.notna()].nlargest(3).index]
    window = shapely.union_all([*middle.buffer(550), *largest.buffer(250)])
    inside = rows[points.within(window)]
    inside = inside.loc[inside.index[:: 1 + len(inside) // 1_200].union(largest.index)]
    sales = geoposs.read_sales(pd.concat([inside, rows[points.isna()][:20]]), **reading)

    def layer(name):
        whole = gpd.read_parquet(folder / f"{name}.parquet")
        return whole.iloc[np.sort(whole.sindex.query(outline.to_crs(whole.crs)[0], "intersects"))]

    outline = gpd.GeoSeries([window], crs=points.crs)
    names = ("buildings", "places", "landscape", "parcels")
    layers = {name: layer(name) for name in names if (folder / f"{name}.parquet").exists()}
    layers["elevation"] = next(folder.glob("elevation.tif"), None)
    has_streets = (folder / "streets.parquet").exists()
    lines = layer("streets") if has_streets else grid(window, points.crs)
    valuation = lines.poss.segments().poss.value(sales, traits=traits, **layers)
    # Singapore's prices have so little noise that, in a thinned slice, one would set its street's.
    lacks = "cover" if folder.name == "singapore" else ""
    return Case(valuation, sales.sort_values("area", ascending=False)[::15], sales[:0], lacks)


def grid(window, crs):
    west, south, east, north = window.bounds
    x, y = (each.ravel() for each in np.mgrid[west:east:100, south:north:100])
    cells = shapely.box(x, y, x + 100, y + 100)
    return gpd.GeoDataFrame(
        geometry=shapely.boundary(cells[shapely.intersects(cells, window)]), crs=crs
    )


def made(make, folders):
    folder = folders.mktemp("case")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        return replace(make(), folder=folder)


@pytest.fixture(scope="module", params=KINDS)
def case(request, tmp_path_factory):
    return made(KINDS[request.param], tmp_path_factory)


@pytest.fixture(scope="module", params=CITIES)
def city(request, real_data, tmp_path_factory):
    return made(lambda: real(real_data / request.param), tmp_path_factory)


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    plt.close("all")


def may_refuse(row, case):
    return not set(row.needs.split()).isdisjoint(case.lacks.split())


def check_text(text):
    assert text.strip() and not re.findall(
        r"\b(?:nan|NaN|NaT|inf)\b|<NA>|\bNone\b(?! of| reach)", text
    )


def check_table(table):
    numbers = pd.DataFrame(table).select_dtypes("number").astype(float)
    assert len(table) and not np.isinf(numbers).any(axis=None)
    assert numbers.empty or numbers.notna().any(axis=None)
    for names in ("lower value upper", "lower_money value_money upper_money", "low change high"):
        if set(names.split()) <= set(numbers):
            low, middle, high = numbers[names.split()].dropna(how="all").to_numpy().T
            assert len(middle) and (low <= middle + 1e-9).all() and (middle <= high + 1e-9).all()


def check_figure(ax):
    figure = ax.get_figure(root=True)
    figure.savefig(io.BytesIO(), format="rgba", dpi=30)
    check_text(" ".join(text.get_text() for text in figure.findobj(plt.Text) if text.get_visible()))


def check_file(path):
    assert path.stat().st_size > 0
    if path.suffix == ".html":
        check_text(re.sub(r"(?s)<(script|style).*?</\1>", "", path.read_text(encoding="utf-8")))


def ask(name, case):
    try:
        check_answer(name, QUESTIONS[name].run(case.valuation, case), case)
    except geoposs.GeopossError:
        if not may_refuse(QUESTIONS[name], case):
            raise


def check_answer(name, answer, case):
    if isinstance(answer, str):
        check_text(answer)
    elif isinstance(answer, Axes):
        check_figure(answer)
    elif answer is None:
        (written,) = Path().glob("out*")
        check_file(written)
    else:
        check_table(answer)
        drawn = DRAWN.get(answer.attrs.get("question"))
        if drawn and (drawn.figure or drawn.legend):
            is_of_homes = answer.attrs.get("of") == "homes"  # those are drawn one at a time
            check_figure(case.valuation.plot(answer.dropna().iloc[0] if is_of_homes else answer))
        if any(re.fullmatch(r"p_\w+|\w+_p", str(column)) for column in pd.DataFrame(answer)):
            assert first_word(name) in claims_on_shuffled_prices(), "Add it to test_shuffled.py."


def first_word(name):
    return re.match(r"[\w.]+", name)[0]


def claims_on_shuffled_prices():
    table = runpy.run_path(str(Path(__file__).with_name("test_shuffled.py")))["CLAIMS"]
    return set(map(first_word, table))


def invoke(line, case):
    words = [word.replace("{", "{0.").format(case) for word in shlex.split(line)]
    return CliRunner().invoke(app, words, catch_exceptions=False)


@pytest.mark.parametrize("name", QUESTIONS)
def test_a_question(case, name):
    ask(name, case)


@pytest.mark.parametrize("row", COMMANDS, ids=lambda row: first_word(row.run))
def test_a_command(case, row):
    outcome = invoke(row.run, case)
    if outcome.exit_code == 1 and may_refuse(row, case):
        return
    assert outcome.exit_code == 0, outcome.stderr
    check_text(outcome.stdout)
    for name in re.findall(r"\bout\.\w+", row.run):
        check_file(Path(name))


@pytest.mark.parametrize("name", OF_CITIES)
def test_a_real_city(city, name):
    ask(name, city)


def test_a_real_citys_largest_homes_get_values(city):
    valued = city.valuation.homes(city.valuation.used_sales.nlargest(3, "area"))
    assert valued["value"].notna().all(), valued["flag"].tolist()


@pytest.mark.parametrize("name", WITHOUT_A_MARKET)
def test_a_file_without_a_market_says_so(name, tmp_path):
    case = replace(stored("0.2.0/town-v2", ""), folder=tmp_path, lacks="sales")
    case = replace(case, stored=gzip.decompress((RELEASED / f"{name}.gpkg.gz").read_bytes()))
    for row in COMMANDS:
        if re.match(r"\w+ \{\w*file\}", row.run) and "{file}" in row.run.split():
            outcome = invoke(row.run, case)
            assert outcome.exit_code == 1 and "no market" in " ".join(outcome.stderr.split())


def test_every_method_and_figure_is_in_a_table():
    members = {name for name in vars(geoposs.Valuation) if not name.startswith("_")}
    methods = {name for name in members if callable(getattr(geoposs.Valuation, name))}
    methods |= {f"poss.{name}" for name in vars(geoposs.PossAccessor) if name.startswith("plot")}
    assert {"homes", "plot", "poss.plot_moran"} <= methods
    assert methods - set(map(first_word, QUESTIONS)) == set()


def test_every_command_is_in_a_table():
    commands = set(typer.main.get_command(app).commands)
    assert commands - {first_word(row.run) for row in COMMANDS} == COMMANDS_IN_THE_MANUAL
    manual = runpy.run_path(str(Path(__file__).with_name("test_manual.py")))
    assert manual["commands_that_run"]() >= COMMANDS_IN_THE_MANUAL


def test_every_stored_format_is_a_kind():
    from geoposs.storage.package import VERSION

    named = re.findall(r"(?:format |-v)(\d+)", " ".join([*KINDS, *WITHOUT_A_MARKET]))
    assert set(map(int, named)) == set(range(1, VERSION + 1))
