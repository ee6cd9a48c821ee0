"""Draw the pictures of the README and the method: python docs/make_pictures.py [DATA]

Those of Paris and Nice are drawn only if the folder of the benchmarks' data is given. The picture
of the report needs Chromium.
"""

import io
import shutil
import sys
import tempfile
from pathlib import Path

import geopandas as gpd
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from PIL import Image
from playwright.sync_api import sync_playwright

import geoposs
from geoposs.possibility import estimate, loss

INK, ACCENT = "#3b2a6b", "#e07b39"
NICE_LAYERS = ("streets", "buildings", "places", "landscape")
HOME = {"area": 60, "built": 1970}


def paris(folder: Path) -> Figure:
    def layer(name: str, **columns: str) -> gpd.GeoDataFrame:
        return gpd.read_parquet(folder / f"{name}.parquet").to_crs(2154).assign(**columns)

    streets = layer("streets").rename(columns={"L_LONGMIN": "name"}).poss.segments()
    streets = streets.poss.measure(
        places=pd.concat([layer("amenities"), layer("metro_stops", kind="station")]),
        landscape=pd.concat([layer("parks", kind="green"), layer("rivers", kind="water")]),
    )
    streets.attrs["sources"] = ["Ville de Paris", "INSEE", "© OpenStreetMap contributors"]
    sales = geoposs.read_sales(folder / "sales.parquet")
    figure, ax = plt.subplots(figsize=(9, 4.6), layout="constrained")
    streets.poss.value(sales, per_area=True).plot(ax=ax)
    return figure


def stages(valuation: geoposs.Valuation) -> Figure:
    figure, axes = plt.subplots(1, 4, figsize=(11, 3.1), layout="constrained")
    sales, streets = valuation.sales, valuation.streets
    low, high = streets["true_value"].quantile([0.02, 0.98]) * [0.8, 1.25]
    colours = {"cmap": "magma_r", "norm": LogNorm(low, high)}
    panels = {
        "Prices as they were paid": (sales, "price"),
        "Adjusted to one home and date": (sales, "adjusted_price"),
        "The streets' values": (streets, "value_money"),
        "The simulated truth": (streets, "true_value"),
    }
    for ax, (title, (layer, column)) in zip(axes, panels.items(), strict=True):
        size = {"markersize": 4, "linewidth": 0} if layer is sales else {"linewidth": 1.4}
        layer.plot(column, ax=ax, **size, **colours)
        ax.set_title(title, y=1)
        ax.set_axis_off()
    bar = figure.colorbar(plt.cm.ScalarMappable(**colours), ax=axes, shrink=0.7, pad=0.01)
    bar.set_ticks([low, high], labels=["cheap", "dear"])
    bar.minorticks_off()
    return figure


def distribution(valuation: geoposs.Valuation) -> Figure:
    figure, ax = plt.subplots(figsize=(7.5, 3.2), layout="constrained")
    home = valuation.sales.head(1)[["geometry"]].assign(**valuation.home)
    valued = valuation.homes(home).iloc[0]
    street = valuation.streets.loc[valued["segment"]]
    prices = np.geomspace(0.8 * valued["lower"], 1.2 * valued["upper"], 801)
    curves = [
        (
            "the street's typical price",
            valuation.possibility(prices).loc[valued["segment"]],
            street[["lower_money", "upper_money"]],
        ),
        (
            "one sale of a home on it",
            valuation.possibility(prices, homes=home).iloc[0],
            valued[["lower", "upper"]],
        ),
    ]
    for (label, degrees, bounds), colour in zip(curves, (INK, ACCENT), strict=True):
        ax.plot(prices, degrees, color=colour, label=label)
        ax.plot(bounds, [0.1, 0.1], "o", color=colour)
    ax.axhline(0.1, color="grey", linewidth=0.8, linestyle=":", label="the cut for a 90% range")
    ax.set(xlabel="Price in a simulated town", ylabel="Possibility", ylim=(0, 1.05))
    ax.xaxis.set_major_formatter("{x:,.0f}")
    ax.legend(frameon=False)
    return figure


def losses() -> Figure:
    samples = {
        "One sale": [12],
        "Three sales": [7, 12, 15],
        "Twelve sales": [7, 10, 12, 13, 15, 11] * 2,
    }
    figure, axes = plt.subplots(
        2, 3, figsize=(9, 4.2), sharex=True, sharey="row", layout="constrained"
    )
    classes, predictions = np.arange(1, 21), np.linspace(1, 20, 191)
    for (top, bottom), (title, sold) in zip(axes.T, samples.items(), strict=True):
        pi = estimate(np.bincount(sold, minlength=21)[None, 1:], family="normal")
        top.bar(classes, pi[0], color=INK, alpha=0.75)
        top.plot(sold, np.full(len(sold), 1.08), "v", color=ACCENT)
        top.set_title(title)
        bottom.plot(predictions, loss(predictions, pi.repeat(len(predictions), axis=0)), color=INK)
        bottom.set(xlabel="Price class", xticks=[1, 5, 10, 15, 20])
    axes[0, 0].set_ylabel("Possibility as the median")
    axes[1, 0].set_ylabel("Loss of predicting it")
    return figure


def nice(folder: Path) -> tuple[gpd.GeoDataFrame, gpd.GeoDataFrame]:
    layers = {name: gpd.read_parquet(folder / f"{name}.parquet") for name in NICE_LAYERS}
    streets = layers.pop("streets").poss.segments()
    streets = streets.poss.measure(**layers, elevation=folder / "elevation.tif")
    streets.attrs["sources"] = ["© OpenStreetMap contributors", "OpenMapTiles", "NASA SRTM"]
    return streets, geoposs.read_sales(folder / "sales.parquet")


def steps(streets: gpd.GeoDataFrame, sales: gpd.GeoDataFrame) -> Figure:
    streets = streets.poss.attach(sales)
    streets = streets.poss.predict(model := streets.poss.fit())
    figure, axes = plt.subplots(2, 2, figsize=(11, 7.5), layout="constrained")
    streets.poss.plot_distribution(streets["n_sales"].eq(5).idxmax(), ax=axes[0, 0])
    scale = {"label": "Price class, from 1 to 20", "shrink": 0.7}
    streets.plot("predicted", ax=axes[0, 1], linewidth=0.6, legend=True, legend_kwds=scale)
    axes[0, 1].set_title("What the metrics predict (streets © OpenStreetMap contributors)")
    axes[0, 1].set_axis_off()
    streets.poss.plot_moran(ax=axes[1, 0])
    streets.poss.plot_shap_summary(model, top=7, ax=axes[1, 1])
    return figure


def curves(streets: gpd.GeoDataFrame, sales: gpd.GeoDataFrame) -> Figure:
    valuation = streets.poss.value(sales)
    figure, axes = plt.subplots(1, 2, figsize=(11, 4), layout="constrained")
    for ax, name in zip(axes, ("railway", "coast"), strict=True):
        curve = valuation.curve(f"landscape_{name}_distance", against=500)
        valuation.plot(curve, ax=ax, legend=False)
    return figure


def report(valuation: geoposs.Valuation, landscape: gpd.GeoDataFrame) -> bytes:
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        valuation.to_report(path := Path(folder) / "report.html", landscape=landscape, sales=True)
        chromium = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--enable-unsafe-swiftshader"]
        )
        tab = chromium.new_page(viewport={"width": 1100, "height": 1000}, reduced_motion="reduce")
        tab.goto(path.as_uri())
        tab.wait_for_selector('#map[aria-busy="false"]', state="attached")
        tab.fill("#search", valuation.streets["name"].mode()[0])
        tab.keyboard.press("Enter")
        tab.wait_for_timeout(5000)
        return tab.locator("#atlas").screenshot()


def save(name: str, png: bytes) -> None:
    # A palette keeps the file small.
    small = Image.open(io.BytesIO(png)).convert("RGB").quantize(256)
    small.save(Path(__file__).with_name(f"{name}.png"), optimize=True)


if __name__ == "__main__":
    plt.rcParams.update(
        {"axes.spines.top": False, "axes.spines.right": False, "axes.titlesize": 10}
    )
    town = geoposs.simulate_town(size=1500)
    streets = town.streets.poss.measure(**town.layers)
    valuation = streets.poss.value(town.sales, traits=["built"], home=HOME)
    figures = {draw.__name__: draw(valuation) for draw in (stages, distribution)}
    figures["loss"] = losses()
    if sys.argv[1:]:
        figures["paris"] = paris(Path(sys.argv[1]) / "paris")
        measured = nice(Path(sys.argv[1]) / "nice")
        figures |= {draw.__name__: draw(*measured) for draw in (steps, curves)}
    for name, figure in figures.items():
        figure.savefig(png := io.BytesIO(), dpi=130)
        save(name, png.getvalue())
    save("report", report(valuation, town.landscape))
