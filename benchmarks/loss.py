"""Regenerate the tables and figures of docs/paper.md: python benchmarks/loss.py DATA"""

import logging
import re
import sys
from pathlib import Path

import geopandas as gpd
from cities import CITIES

import geoposs
from geoposs.metrics import FAMILIES
from geoposs.streets.layout import Layout

PAGE = Path(__file__).parents[1] / "docs" / "paper.md"
MARK = "<!-- Everything below is written by benchmarks/loss.py. -->"


def by_family(streets: gpd.GeoDataFrame) -> str:
    """The held-out error of `fit` as each family of metrics joins the ones above it."""
    lines, features = ["| metrics | number | held-out RMSD |", "|---|--:|--:|"], []
    for family in FAMILIES:
        if added := list(streets.filter(regex=f"^{family}_")):
            features += added
            scores = streets.poss.fit(features=features).scores
            lines.append(f"| + {family} | {len(features)} | {scores['rmsd']:.2f} |")
    x, y = Layout(streets).centres.T
    located = streets.assign(x=x, y=y).poss.fit(features=[*features, "x", "y"])
    lines.append(f"| + x and y, for comparison | | {located.scores['rmsd']:.2f} |")
    lines.insert(2, f"| none: the mean | 0 | {scores['baseline_rmsd']:.2f} |")
    return "### What each family of metrics adds\n\n" + "\n".join(lines) + "\n"


def section(title: str, name: str, streets: gpd.GeoDataFrame) -> str:
    study = streets.poss.study()
    study.save_figure(PAGE.with_name(f"loss-{name}.png"))
    # The ratios follow from the table of the random split.
    tables = re.sub(
        r"(?s)### The paper's ratio:.*?(?=### )", "", study.to_markdown(f"loss-{name}.png")
    )
    return f"## The study of {title}\n\n{tables}"


if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    city = CITIES["nice"](Path(sys.argv[1]) / "nice")
    nice = city.streets.poss.attach(city.sales)
    town = geoposs.simulate_town()
    simulated = town.streets.poss.measure(**town.layers).poss.attach(town.sales)
    parts = [
        section("Nice", "nice", nice),
        by_family(nice),
        section("the simulated town", "town", simulated),
    ]
    introduction = PAGE.read_text(encoding="utf-8").partition(MARK)[0]
    PAGE.write_text("\n".join([introduction + MARK + "\n", *parts]), encoding="utf-8")
