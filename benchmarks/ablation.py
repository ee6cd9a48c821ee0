"""What each part of the valuation earns: python benchmarks/ablation.py DATA [CITY…]

A quarter of each city's 1.5 km squares lose all their sales, and each quarter takes its turn. The
last year's sales are then valued from the earlier ones, where those were kept and where not.
"""

import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import geopandas as gpd
import numpy as np
import pandas as pd
from cities import CITIES, City, simulated_town
from harness import markdown
from peers import error

import geoposs
from geoposs.market import fitting as market
from geoposs.market.field import likelihood, reml
from geoposs.market.field.terms import Term, terms_for
from geoposs.market.form import Form
from geoposs.metrics.buildings import describe_buildings
from geoposs.steps.adjusting import market_sales
from geoposs.valuation import fitting, front_door

TERMS = {
    "district": ["district"],
    "neighbourhood": ["neighbourhood"],
    "block and segment": ["block", "segment"],
    "address and dwelling": ["address", "address size", "dwelling"],
    "the types' surfaces": ["local type", "nearby type"],
    "local size and traits": ["nearby size", "local traits"],
    "local drift": ["local trend", "nearby trend", "last year", "local drift"],
}
CORRECTIONS = {
    "smooth interactions": lambda each: replace(each, interactions=None),
    "trees": lambda each: replace(each, trees=[]),
    "building form": lambda each: replace(
        each, buildings=each.buildings and replace(each.buildings, effect=None)
    ),
}


@contextmanager
def without(part: str) -> Iterator[None]:
    def terms(*arguments: Any) -> list[Term]:
        return [term for term in terms_for(*arguments) if term.name not in TERMS.get(part, [])]

    patches = [
        patch.object(fitting, "market_sales", lambda p: replace(market_sales(p), terms=terms)),
        patch.object(market, "_movement", lambda *_: (0.04, 0.0)),
        patch.object(front_door, "fit_parts", partial(fitting.fit_parts, explain=False)),
        patch.object(front_door, "priced", lambda valuation, _: valuation),
    ]
    if part == "form":
        patches.append(patch.object(market, "_form", lambda s, *_: Form(np.zeros(len(s.ground)))))
    if part == "robustness":
        patches += [patch.object(likelihood, name, np.inf) for name in ("ORDINARY", "_WILD")]
        patches.append(patch.object(reml, "KEPT_VARIANCE", 1.0))
    with ExitStack() as stack:
        for each in patches:
            stack.enter_context(each)
        yield


def estimates(valued: Callable[[], geoposs.Valuation], homes: gpd.GeoDataFrame) -> pd.DataFrame:
    """The homes' log values without each part. Corrections are taken from the whole fit."""
    found = {}
    for part in ("nothing", "form", *TERMS, "robustness"):
        with without(part):
            found[part] = valued()
        assert found[part].market.variances.terms.keys().isdisjoint(TERMS.get(part, []))
    whole = found["nothing"].market.estimator
    for part, removed in CORRECTIONS.items():
        estimator = replace(whole, corrections=removed(whole.corrections))
        found[part] = replace(
            found["nothing"], market=replace(found["nothing"].market, estimator=estimator)
        )
    return np.log(pd.DataFrame({part: each.homes(homes)["value"] for part, each in found.items()}))


def quarter_of(shapes: gpd.GeoDataFrame) -> np.ndarray:
    return shapes.centroid.get_coordinates().to_numpy() // 1500 % 2 @ [1, 2]


def errors_of(city: City, actual: pd.Series) -> dict[str, pd.Series]:
    """Each sale is valued three times beside earlier sales, and once in an emptied square."""
    (train, test), kept, emptied = city.split(), [], []
    lines = geoposs.Layout(city.streets).lines  # in the market's own metres
    sold_at = train.to_crs(lines.crs).get_coordinates().to_numpy()
    buildings = describe_buildings(lines, sold_at, city.layers)
    for quarter in range(4):
        sales = train[quarter_of(train) != quarter]
        valued = partial(city.streets.poss.value, sales, traits=city.traits)
        with patch.object(fitting, "describe_buildings", lambda *_: buildings):
            found = estimates(valued, test.drop(columns="date"))
        missed = found.rsub(actual[test.index], axis=0)
        missed -= missed[quarter_of(test) != quarter].median()
        kept.append(missed[quarter_of(test) != quarter])
        emptied.append(missed[quarter_of(test) == quarter])
    return {
        name: pd.concat(parts).dropna().apply(lambda each: error(each, 0))
        for name, parts in ((city.name, kept), (f"{city.name}, no sales", emptied))
    }


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    columns = {}
    for name in sys.argv[2:] or CITIES:
        city = CITIES[name](Path(sys.argv[1]) / name)
        columns |= errors_of(city, np.log(city.sales["price"]))
    town = simulated_town()
    columns |= errors_of(town, np.log(town.sales["true_value"]))
    table = pd.DataFrame(columns).rename_axis("without")
    shown = (table / table.iloc[0] - 1).map("{:+.1%}".format)
    shown.iloc[0] = table.iloc[0].map("{:.4f}".format)
    print(markdown(shown))
