"""What a valuation's market says of each place: for several homes, and through time."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import ndtri

from geoposs.display.page.homes import Home, listed_homes, named, with_ladders
from geoposs.display.page.packing import coarse
from geoposs.display.page.places import Places
from geoposs.display.page.reasons import reasons
from geoposs.display.wording import Naming, caption_of, date_in_words
from geoposs.storage.handover import significant, warranted
from geoposs.valuation.asking import divisor, street_prices, time_of
from geoposs.valuation.questions.sold import has_fit
from geoposs.valuation.questions.zones import Course, course_of, prices_of
from geoposs.valuation.valuation import Valuation

_MOST_YEARS_MARKED = 4
# The distribution is drawn through the ends of the ranges at these levels.
_LEVELS = 1 - np.array([0.002, 0.005, 0.01, 0.02, 0.035, 0.05, 0.075, *np.arange(0.1, 0.96, 0.05)])


def market_values(
    valuation: Valuation, places: Places, wanted: Sequence[Home] | None, private: bool
) -> dict[str, Any]:
    tails, naming = valuation.market.street_errors.tails, Naming.of(valuation.summary)
    listed = listed_homes(valuation, wanted)
    homes, ladders = with_ladders(valuation, listed)
    owns = [_districts_own(valuation, places, home) for home in homes]
    low, high = np.transpose([tails.bounds(level) for level in _LEVELS])
    return {
        "date": valuation.date and date_in_words(valuation.date),
        "price": caption_of(valuation.summary, valuation.parameters).price,
        "level": valuation.level,
        "isRounded": private,
        "perArea": valuation.per_area,
        "areaUnit": naming.unit_in_words,
        "homes": [
            named(home, listed, naming) | _valued(valuation, places, home, own, private)
            for home, own in zip(homes, owns, strict=True)
        ],
        "listed": len(listed),
        "ladders": ladders,
        "ranksStreets": valuation.summary.get("deciles_of") == "streets",
        "singleBounds": valuation.market.home_errors.tails.bounds(valuation.level).tolist(),
        "reference": homes.index(valuation.home),
        "bounds": tails.bounds(valuation.level).tolist(),
        "shape": {
            "errors": [*low, 0, *high[::-1]],
            "degrees": [*(1 - _LEVELS), 1, *(1 - _LEVELS[::-1])],
        },
        "history": _history(valuation, places, homes, owns),
        "reasons": reasons(valuation, places),
    }


def _valued(
    valuation: Valuation, places: Places, home: Home, own: Course | None, private: bool
) -> dict[str, Any]:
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
    means, beyond = places.means(centre), float(valuation.market.beyond(time))
    groups = prices_of(valuation, places.shares @ centre, draws / draws.shape[1] ** 0.5, beyond)
    scale = np.append(scale, groups.scale)
    if own:
        means[places.of_districts] += own.own[0]
        scale[places.of_districts] = prices_of(valuation, own.own[0], own.errors[0], beyond).scale
    value, scale = np.exp(means), places.shown(scale)
    single, evened = _one_sale(valuation, places, home, centre)
    if private:
        scale, single = significant(scale, 2), significant(single, 2)
        city = significant(value[-1], 3)  # as in the summary
        value = warranted(value, value * scale / tails.per_deviation)
        value[-1] = city if home == valuation.home else value[-1]
    return {
        "value": value.astype(np.float32),
        "scale": scale.astype(np.float32),
        "single": coarse(single),
        "evened": coarse(evened.round(2)),
    }


def _districts_own(valuation: Valuation, places: Places, home: Home) -> Course | None:
    """As in `summarise`, a district's own sales have a say, unless the valuation is public.

    The times are the valuation's, the end of the history, and then its `_marks`.
    """
    shares, time = places.shares[places.of_districts], time_of(valuation)
    if not shares.nnz or not has_fit(valuation):
        return None
    times = np.append(time, min(time, 0) - np.append(0, _marks(valuation)))
    return course_of(valuation, shares, times, places.districts, home)


def _marks(valuation: Valuation) -> np.ndarray:
    """The few whole years back at which each place has a figure of its own."""
    years = math.floor(min(time_of(valuation), 0) + valuation.market.span + 0.1)
    count = _MOST_YEARS_MARKED if years >= 1 and valuation.market.latest is not None else 0
    return np.unique(np.linspace(1, years, count).round()).astype(int)


def _one_sale(
    valuation: Valuation, places: Places, home: Home, centre: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The ``scale`` and ``evened`` of `homes`. In a group, a sale also varies with its segment."""
    market, count = valuation.market, len(centre)
    encoded = market.dwellings.encode(pd.DataFrame([home])).repeat(count, axis=0)
    # The home is at no particular address, so no address's effect applies.
    unsold = replace(market, addresses=market.addresses[:0])
    spots, time = market.ground.spots(valuation.segments), np.full(count, time_of(valuation))
    each = unsold.homes(spots, encoded, time)
    between = (places.means(centre**2) - places.means(centre) ** 2).clip(0)
    variance = places.means(each.scale**2) + between * each.tails.per_deviation**2
    return np.sqrt(variance), places.means(each.evened * each.scale**2) / variance


def _history(
    valuation: Valuation, places: Places, homes: Sequence[Home], owns: list[Course | None]
) -> dict[str, Any] | None:
    """Each place's log price in earlier quarters, less today's, in two parts that stay small.

    All the streets of a patch of the field follow one `path` for each home. A place's `local`
    departure from it is the same for every home, and is given at a few whole years back.
    """
    market, last = valuation.market, min(time_of(valuation), 0)
    if not len(marks := _marks(valuation)) or market.latest is None:
        return None
    years = int(marks[-1])
    field, reference = market.estimator.field, valuation.home
    _, first, patch = np.unique(field.patch_of_segment[valuation.segments], True, True)
    paths = _paths(valuation, valuation.segments[first], homes, last - np.arange(4 * years + 1) / 4)
    in_patch = np.bincount(patch, valuation.city) / valuation.city.sum()
    paths = np.concatenate([paths, (in_patch @ paths)[:, None]], axis=1)
    # A street or district follows the patch of one of its segments, and the city their mean.
    members = places.groups.members
    member = np.append(members.indices, 0)[members.indptr[:-2]]
    path_of = np.concatenate([patch, patch[member], [len(first)]])

    each = sparse.vstack([sparse.eye_array(len(valuation.streets)), places.shares], format="csr")
    now, *before = (
        each @ field.estimate(_rows(valuation, reference, last - b)) for b in [0, *marks]
    )
    at_last = _errors(valuation, reference, last)
    draws, of_a_year = (at_last - _errors(valuation, reference, last - b) for b in (years, 1))
    errors = each @ draws / draws.shape[1] ** 0.5
    moved = now - before[-1]
    if own := owns[homes.index(reference)]:
        moved[places.of_districts] += own.own[1] - own.own[-1]
        more = own.moved(-1, 1)[1][:, draws.shape[1] :]
        errors = np.pad(errors, [(0, 0), (0, more.shape[1])])
        errors[places.of_districts, draws.shape[1] :] = more
    usual = paths[homes.index(reference)]
    return {
        "end": f"{market.latest + pd.Timedelta(days=round(365.25 * last)):%Y-%m-%d}",
        "years": marks.tolist(),
        "pathOf": path_of.astype(np.int32),
        "paths": paths.round(6).tolist(),
        "local": [
            coarse(places.shown(earlier - now - usual[path_of, 4 * back]))
            for back, earlier in zip(marks, before, strict=True)
        ],
        "ofDistricts": [(each.own[2:] - each.own[1]).round(6).tolist() for each in owns if each]
        or None,
        "pace": _pace(valuation, moved, errors),
        "unclear": [_unclear(places, each, valuation.level) for each in (draws, of_a_year)],
    }


def _unclear(places: Places, draws: np.ndarray, level: float) -> float:
    """How far the city's log price may seem to move, given `draws` of each segment's error."""
    deviation = np.sqrt(np.mean((places.shares[[-1]] @ draws) ** 2))
    return float(significant(deviation * ndtri((1 + level) / 2), 2))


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
    lower, upper = prices_of(valuation, moved - moved[-1], errors - errors[-1]).bounds(
        valuation.level
    )
    return np.select([lower > 1, upper < 1], [0, 2], 1).astype(np.uint8)
