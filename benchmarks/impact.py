"""Events at random places and dates among real sales: python benchmarks/impact.py DATA [CITY...]

Nothing is planted at first, so every effect that is found is a false alarm. Then prices near some
of the places are raised, and the city is valued afresh. The peer is pyfixest's regression of the
same sales, with a fixed effect for each quarter and for each street segment or address.
"""

import logging
import sys
import time
import warnings
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import pyfixest
import shapely
from cities import CITIES, City, simulated_town
from harness import markdown

import geoposs

EVENTS, PLACEBOS, SIZES = 30, 19, (5, 10, 20)
NEAR, RING, FEWEST, MOST_PLANTED = 500, 1500, 20, 6
UNITS = ("segment", "address")
Event = tuple[shapely.Point, pd.Timestamp]


def events_among(sales: gpd.GeoDataFrame, seed: int) -> Iterator[Event]:
    """Beside random sales, in the middle half of the period, with sales on all four sides."""
    rng, first, last = np.random.default_rng(seed), sales["date"].min(), sales["date"].max()
    while True:
        place = shapely.Point(
            rng.normal(sales.geometry.sample(random_state=rng).iloc[0].coords[0], 100)
        )
        day = (first + rng.uniform(0.25, 0.75) * (last - first)).normalize().replace(day=1)
        metres = sales.distance(place)
        side = 2 * (metres <= NEAR) + (sales["date"] >= day)
        if np.bincount(side[metres <= RING], minlength=4).min() >= FEWEST:
            yield place, day


def is_treated(sales: gpd.GeoDataFrame, event: Event) -> pd.Series:
    return (sales.distance(event[0]) <= NEAR) & (sales["date"] >= event[1])


def ours(valuation: geoposs.Valuation, event: Event, placebos: int, seed: int) -> dict:
    place, start = gpd.GeoSeries([event[0]], crs=valuation.streets.crs), time.process_time()
    found = valuation.impact(place, event[1], within=NEAR, placebos=placebos, seed=seed).iloc[0]
    return {
        **found[["effect", "low", "high", "p_value", "verdict"]],
        "seconds": time.process_time() - start,
    }


def peer(sales: gpd.GeoDataFrame, traits: list[str], event: Event) -> dict:
    """Its errors are clustered by the unit that has the fixed effects."""
    sales = sales[sales.distance(event[0]) <= RING]
    numbers = sales[traits].select_dtypes("number")
    kinds = (
        sales[["dwelling_type", *traits]].drop(columns=numbers.columns).astype(object).fillna("")
    )
    table = (
        numbers.fillna(numbers.median())
        .join(kinds)
        .assign(
            log_price=np.log(sales["price"]),
            log_area=np.log(sales["area"]),
            treated=1.0 * is_treated(sales, event),
            quarter=sales["date"].dt.to_period("Q").astype(str),
            segment=2 * pd.factorize(sales["segment"])[0] + (sales.distance(event[0]) <= NEAR),
            address=pd.factorize(sales.geometry.to_wkb())[0],
        )
    )
    slopes, found = " + ".join(["treated", "log_area", *numbers]), {}
    for unit in UNITS:
        formula = f"log_price ~ {slopes} | {' + '.join([unit, 'quarter', *kinds])}"
        # Where no address sold on both sides of the date, the regression has no answer.
        with suppress(ValueError, KeyError):
            fit = pyfixest.feols(formula, table, vcov={"CRV1": unit}, fixef_rm="none")
            found[unit] = 100 * np.expm1(fit.coef()["treated"])
            found[f"{unit}_p"] = fit.pvalue()["treated"]
    return found


def trial(city: City) -> pd.DataFrame:
    streets = city.streets[["geometry"]].assign(fabric_x=1.0)
    valuation = streets.poss.value(city.sales, traits=city.traits)
    sales, drawn = valuation.used_sales, events_among(valuation.used_sales, seed=0)
    events = [next(drawn) for _ in range(EVENTS)]
    rows = [
        {"event": at, "size": 0}
        | ours(valuation, each, PLACEBOS, at)
        | peer(sales, city.traits, each)
        for at, each in enumerate(events)
    ]
    apart: dict[int, Event] = {}
    for at, event in enumerate(events):
        is_apart = all(event[0].distance(other) > NEAR + RING for other, _ in apart.values())
        if is_apart and len(apart) < MOST_PLANTED:
            apart[at] = event
    is_raised = sum(is_treated(city.sales, each) for each in apart.values())
    for size in SIZES:
        raised = city.sales.assign(price=city.sales["price"] * (1 + size / 100 * is_raised))
        valuation = streets.poss.value(raised, traits=city.traits)
        rows += [{"event": at, "size": size} | ours(valuation, e, 9, at) for at, e in apart.items()]
    return pd.DataFrame(rows).assign(city=city.name)


def without_an_event(found: pd.DataFrame) -> pd.Series:
    found = found.reindex(columns=found.columns.union([*UNITS, *(f"{u}_p" for u in UNITS)]))
    errors = (found[["effect", *UNITS]] ** 2).mean() ** 0.5
    p_values = found[["p_value", *(f"{unit}_p" for unit in UNITS)]]
    alarms = (p_values <= 0.1).sum() / p_values.count()
    cells = {
        **dict(
            zip(["error", *(f"by {u}" for u in UNITS)], errors.map("{:.2f}".format), strict=True)
        ),
        **dict(
            zip(
                ["p ≤ 0.1", *(f"p by {u}" for u in UNITS)], alarms.map("{:.1%}".format), strict=True
            )
        ),
        "p ≤ 0.05": f"{(found['p_value'] <= 0.05).mean():.1%}",
        "rise or fall": f"{found['verdict'].isin(['rise', 'fall']).mean():.1%}",
        "no conclusion": f"{found['verdict'].str.startswith('no conclusion').mean():.1%}",
        "seconds": f"{found['seconds'].median():.1f}",
    }
    return pd.Series(cells)


def with_an_event(found: pd.DataFrame) -> pd.Series:
    """What was `added` is the estimate beside that of the same place and date with no event."""
    added = 100 * ((100 + found["effect"]) / (100 + found["unraised"]) - 1)
    cells = {
        "events": len(found),
        "mean estimate": f"{found['effect'].mean():.1f}%",
        "added": f"{added.mean():.1f}%",
    }
    return pd.Series(cells)


def report(found: pd.DataFrame) -> None:
    null = found[found["size"] == 0]
    cities = pd.concat([null, null.assign(city="All")]).groupby("city", sort=False)
    print(markdown(cities.apply(without_an_event)), end="\n\n")
    unraised = null.set_index(["city", "event"])["effect"].rename("unraised")
    planted = found[found["size"] > 0].join(unraised, on=["city", "event"])
    print(markdown(planted.groupby("size").apply(with_an_event)))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    logging.disable(logging.INFO)  # pyfixest turns it on for every library
    data, *names = sys.argv[1:]
    cities = CITIES | {"town": lambda _: simulated_town()}
    report(pd.concat([trial(cities[name](Path(data) / name)) for name in names or CITIES]))
