"""Draw the README's picture.

geoposs demo -o demo.gpkg
python docs/make_picture.py demo.gpkg
"""

import argparse
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from PIL import Image

import geoposs

PICTURE = Path(__file__).with_name("demo.png")
TYPICAL_SALES = 8


def draw(result: geoposs.Result) -> Figure:
    streets = result.streets
    figure = Figure((13.5, 6.4), layout=ConstrainedLayoutEngine(h_pad=0.08, w_pad=0.08))
    left, right = figure.subfigures(1, 2, width_ratios=(1.4, 1), wspace=0.03)
    drivers, street = (part.subplots() for part in right.subfigures(2, hspace=0.06))
    streets.poss.plot_value(ax=left.subplots())
    streets.poss.plot_shap_summary(result.model, top=5, ax=drivers)
    segment = (streets["n_sales"] - TYPICAL_SALES).abs().idxmin()
    streets.poss.plot_distribution(segment, ax=street)
    if result.parameters.get("simulated"):
        left.supxlabel("A simulated town", x=0.02, ha="left", fontsize=10, color="dimgrey")
    return figure


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Draw docs/demo.png from the demo's GeoPackage.")
    parser.add_argument("geopackage", type=Path)
    draw(geoposs.read_gpkg(parser.parse_args().geopackage)).savefig(PICTURE, dpi=125)
    # A palette keeps the file small.
    Image.open(PICTURE).convert("RGB").quantize(256).save(PICTURE, optimize=True)
