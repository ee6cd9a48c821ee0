"""What a valuation's market says of each place: for several homes, and through time."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from geoposs.display.page.packing import coarse
from geoposs.display.page.places import Places
from geoposs.display.page.reasons import reasons
from geoposs.display.wording import Naming, date_in_words
from geoposs.valuation.asking import divisor, home_of, spread, street_prices, time_of
from geoposs.valuation.units import in_unit, unit_of
from geoposs.valuation.valuation import Valuation

Home = Mapping[str, Any]

# Every further home is valued on every segment, so a large city is offered fewer.
_OTHER_HOMES, _OTHER_HOMES_IF_LARGE, _LARGE = 5, 3, 10_000
_RARE_TYPE = 0.03
_NAMING = ("dwelling_type", "area")
_MOST_YEARS_MARKED = 4
# The distribution is drawn through the ends of the ranges at these levels.
_LEVELS = 1 - np.array([0.002, 0.005, 0.01, 0.02, 0.035, 0.05, 0.075, *np.arange(0.1, 0.96, 0.05)])


def market_values(
    valuation: Valuation, places: Places, wanted: Sequence[Home] | None
) -> dict[str, Any]:
    tails, naming = valuation.market.street_errors.tails, Naming.of(valuation.summary)
    others = [
        home_of(valuation, home) for home in (_usual_homes(valuation) if wanted is None else wanted)
    ]
    homes = list({naming.home(home): home for home in [*others, valuation.home]}.values())
    homes.sort(key=lambda home: (str(home.get("dwelling_type")), home.get("area", 0)))
    effects = valuation.effects.contributions(valuation.streets, valuation.frontage)
    low, high = np.transpose([tails.bounds(level) for level in _LEVELS])
    return {
        "when": valuation.date and f"on {date_in_words(valuation.date)}",
        "level": valuation.level,
        "perArea": valuation.per_area,
        "areaUnit": naming.unit,
        "homes": [_named(home, homes, naming) | _valued(valuation, places, home) for home in homes],
        "reference": homes.index(valuation.home),
        "bounds": tails.bounds(valuation.level).tolist(),
        "shape": {
            "errors": [*low, 0, *high[::-1]],
            "degrees": [*(1 - _LEVELS), 1, *(1 - _LEVELS[::-1])],
        },
        "history": _history(valuation, places, homes),
        "reasons": reasons(valuation.streets, places, effects),
    }


def _usual_homes(valuation: Valuation) -> Sequence[Home]:
    """Smaller and larger homes of the reference's type, and the other types that sell often."""
    names, reference = valuation.market.dwellings.names, valuation.home
    sales, kinds, sizes = valuation.used_sales, [], []
    if "dwelling_type" in names:
        types = sales["dwelling_type"].astype(str).str.strip().str.casefold()
        is_alike = types == str(reference["dwelling_type"]).strip().casefold()
        counts = sales["dwelling_type"][~is_alike].value_counts()
        kinds = [{"dwelling_type": kind} for kind in counts.index[counts > _RARE_TYPE * len(sales)]]
        sales = sales[is_alike]
    if "area" in names:
        for area in sales["area"].astype(float).quantile([0.8, 0.15, 0.95, 0.5]).dropna():
            own = in_unit(area, unit_of(valuation.summary))
            step = 5 if own < 60 else 10 if own < 400 else 100
            if abs(math.log(area / reference["area"])) > 0.15:
                sizes.append({"area": round(step * max(1, round(own / step)) * area / own, 6)})
    most = _OTHER_HOMES if len(valuation.streets) < _LARGE else _OTHER_HOMES_IF_LARGE
    return [*sizes[:2], *kinds[:2], *sizes[2:], *kinds[2:]][:most]


def _named(home: Home, homes: Sequence[Home], naming: Naming) -> dict[str, Any]:
    """A short name, which gives other traits than type and size only to tell two homes apart."""
    alike = [other for other in homes if all(other.get(key) == home.get(key) for key in _NAMING)]
    named = {
        key: trait
        for key, trait in home.items()
        if key in _NAMING or any(other[key] != trait for other in alike)
    }
    return {
        "words": naming.home(named),
        "traits": naming.others({key: trait for key, trait in home.items() if key not in named}),
        "area": in_unit(home["area"], naming.unit) if "area" in home else None,
        "type": home.get("dwelling_type") and naming.kind(home["dwelling_type"]),
    }


def _valued(valuation: Valuation, places: Places, home: Home) -> dict[str, Any]:
    """What ``at(home=home)`` gives for the segments, and its `summarise` for the groups."""
    time, tails = time_of(valuation), valuation.market.street_errors.tails
    if home == valuation.home:
        money = valuation.streets[["value_money", "lower_money", "upper_money"]].to_numpy(float)
        centre, lower, upper = np.log(money).T
        scale = (upper - lower) / np.ptp(tails.bounds(valuation.level))
    else:
        prices = street_prices(valuation, home)
        centre, scale = prices.centre - np.log(divisor(valuation, home)), prices.scale
    draws = places.shares @ _errors(valuation, home, time)
    groups = spread(valuation, places.shares @ centre, draws, float(valuation.market.beyond(time)))
    return {
        "value": np.exp(places.means(centre)).astype(np.float32),
        "scale": places.shown(np.append(scale, groups.scale)).astype(np.float32),
    }


def _history(valuation: Valuation, places: Places, homes: Sequence[Home]) -> dict[str, Any] | None:
    """Each place's log price in earlier quarters, less today's, in two parts that stay small.

    All the streets of a patch of the field follow one `path` for each home. A place's `local`
    departure from it is the same for every home, and is given at a few whole years back.
    """
    market, last = valuation.market, min(time_of(valuation), 0)
    years = math.floor(last + market.span + 0.1)
    if years < 1 or valuation.market.latest is None:
        return None
    marks = np.unique(np.linspace(1, years, _MOST_YEARS_MARKED).round()).astype(int)
    field, reference = market.estimator.field, valuation.home
    _, first, patch = np.unique(field.patch_of_segment[valuation.segments], True, True)
    paths = _paths(valuation, valuation.segments[first], homes, last - np.arange(4 * years + 1) / 4)
    in_patch = np.bincount(patch, valuation.frontage) / valuation.frontage.sum()
    paths = np.concatenate([paths, (in_patch @ paths)[:, None]], axis=1)
    # A street or district follows the patch of one of its segments, and the city their mean.
    members = places.groups.members
    member = np.append(members.indices, 0)[members.indptr[:-2]]
    path_of = np.concatenate([patch, patch[member], [len(first)]])

    each = sparse.vstack([sparse.eye_array(len(valuation.streets)), places.shares], format="csr")
    now, *before = (
        each @ field.estimate(_rows(valuation, reference, last - b)) for b in [0, *marks]
    )
    errors = each @ (
        _errors(valuation, reference, last) - _errors(valuation, reference, last - years)
    )
    usual = paths[homes.index(reference)]
    return {
        "end": f"{valuation.market.latest + pd.Timedelta(days=round(365.25 * last)):%Y-%m-%d}",
        "years": marks.tolist(),
        "pathOf": path_of.astype(np.int32),
        "paths": paths.round(6).tolist(),
        "local": [
            coarse(places.shown(earlier - now - usual[path_of, 4 * back]))
            for back, earlier in zip(marks, before, strict=True)
        ],
        "pace": _pace(valuation, now - before[-1], errors),
    }


def _rows(valuation: Valuation, home: Home, time: float) -> pd.DataFrame:
    market = valuation.market
    return market.rows(market.ground.spots(valuation.segments), market.dwellings.one(home), time)


def _errors(valuation: Valuation, home: Home, time: float) -> np.ndarray:
    """Draws for each segment. For thousands of groups, averaging these beats `averages`."""
    draws = valuation.market.estimator.field.draws(_rows(valuation, home, time))
    return draws * math.sqrt(valuation.market.street_errors.inflation)


def _paths(
    valuation: Valuation, segments: np.ndarray, homes: Sequence[Home], times: np.ndarray
) -> np.ndarray:
    """Log prices by home, segment and time, less those at the first of the `times`."""
    market = valuation.market
    spots, when = market.ground.spots(segments.repeat(len(times))), np.tile(times, len(segments))
    rows = pd.concat([market.rows(spots, market.dwellings.one(home), when) for home in homes])
    prices = market.estimator.field.estimate(rows).reshape(len(homes), len(segments), len(times))
    return prices - prices[:, :, :1]


def _pace(valuation: Valuation, moved: np.ndarray, errors: np.ndarray) -> np.ndarray:
    """As in `change`: 0 if clearly ahead of the city, which is the last row, 2 if behind, or 1."""
    lower, upper = spread(valuation, moved - moved[-1], errors - errors[-1]).bounds(valuation.level)
    return np.select([lower > 1, upper < 1], [0, 2], 1).astype(np.uint8)
