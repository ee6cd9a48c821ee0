"""The homes that a reader can pick, and the sizes between which a typed floor area is read."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from geoposs.display.wording import Naming
from geoposs.storage.handover import FEWEST_SALES
from geoposs.valuation.asking import divisor, home_of, time_of
from geoposs.valuation.units import in_unit, round_area, unit_of
from geoposs.valuation.valuation import Valuation

Home = Mapping[str, Any]

# Every further home is valued on every segment, so a large city is offered fewer.
_OTHER_HOMES, _OTHER_HOMES_IF_LARGE, _LARGE = 5, 3, 10_000
_MOST_FOR_LADDERS = 100_000
_RARE_TYPE = 0.03
_SIZES, _SAMPLED_SEGMENTS = 41, 200
_NAMING = ("dwelling_type", "area")


def listed_homes(valuation: Valuation, wanted: Sequence[Home] | None) -> list[Home]:
    naming, others = Naming.of(valuation.summary), _usual(valuation) if wanted is None else wanted
    homes = [*(home_of(valuation, home) for home in others), valuation.home]
    distinct: list[Home] = list({naming.home(home): home for home in homes}.values())
    return sorted(distinct, key=lambda home: (_type_of(home), home.get("area", 0)))


def with_ladders(valuation: Valuation, listed: list[Home]) -> tuple[list[Home], list[Any]]:
    """All the homes to value on every segment, and for each listed one its type's ladder of sizes.

    A ladder's many ``areas`` are valued on a sample of the streets, and say what size does to the
    price. Its few ``rungs`` are among the homes, and say how places differ in that.
    """
    homes, ladders, naming = listed.copy(), {}, Naming.of(valuation.summary)
    types = {_type_of(home): home for home in listed}
    for kind, home in types.items() if len(valuation.streets) <= _MOST_FOR_LADDERS else ():
        if len(sizes := _sizes(valuation, home)) < 2:
            continue
        homes += [end for end in (sizes[0], sizes[-1]) if end not in homes]
        rungs = {each["area"]: at for at, each in enumerate(homes) if _type_of(each) == kind}
        levels = _levels(valuation, [*sizes, *(homes[at] for at in rungs.values())])
        ladders[kind] = {
            "areas": [in_unit(size["area"], naming.unit) for size in sizes],
            "levels": levels[: len(sizes)].round(5).tolist(),
            "traits": [naming.others(size) for size in sizes],
            "rungs": [
                {"home": at, "level": float(level)}
                for (_, at), level in sorted(zip(rungs.items(), levels[len(sizes) :], strict=True))
            ],
        }
    return homes, [ladders.get(_type_of(home)) for home in listed]


def named(home: Home, homes: Sequence[Home], naming: Naming) -> dict[str, Any]:
    """A short name, which gives other traits than type and size only to tell two homes apart."""
    alike = [other for other in homes if all(other.get(key) == home.get(key) for key in _NAMING)]
    told = {
        key: trait
        for key, trait in home.items()
        if key in _NAMING or any(other[key] != trait for other in alike)
    }
    return {
        "words": naming.home(told),
        "traits": naming.others({key: trait for key, trait in home.items() if key not in told}),
        "area": in_unit(home["area"], naming.unit) if "area" in home else None,
        "type": home.get("dwelling_type") and naming.kind(home["dwelling_type"]),
    }


def _type_of(home: Home) -> str:
    return str(home.get("dwelling_type")).strip().casefold()


def _is_of_type(sales: pd.DataFrame, home: Home) -> np.ndarray:
    if "dwelling_type" not in home:
        return np.ones(len(sales), bool)
    types = sales["dwelling_type"].astype(str).str.strip().str.casefold()
    return (types == _type_of(home)).to_numpy(bool)


def _usual(valuation: Valuation) -> Sequence[Home]:
    """Smaller and larger homes of the reference's type, and the other types that sell often."""
    if valuation.sales is None:
        return []
    reference, sales, kinds, sizes = valuation.home, valuation.used_sales, [], []
    is_alike = _is_of_type(sales, reference)
    if "dwelling_type" in reference:
        counts = sales["dwelling_type"][~is_alike].value_counts()
        kinds = [{"dwelling_type": kind} for kind in counts.index[counts > _RARE_TYPE * len(sales)]]
    if "area" in reference:
        for area in sales["area"][is_alike].astype(float).quantile([0.8, 0.15, 0.95, 0.5]).dropna():
            own = in_unit(area, unit_of(valuation.summary))
            step = 5 if own < 60 else 10 if own < 400 else 100
            if abs(math.log(area / reference["area"])) > 0.15:
                sizes.append({"area": round(step * max(1, round(own / step)) * area / own, 6)})
    most = _OTHER_HOMES if len(valuation.streets) < _LARGE else _OTHER_HOMES_IF_LARGE
    return [*sizes[:2], *kinds[:2], *sizes[2:], *kinds[2:]][:most]


def _sizes(valuation: Valuation, home: Home) -> list[Home]:
    """Homes of the same type over the sizes that sell, each with the traits usual at its size."""
    if "area" not in home or valuation.sales is None:
        return []
    sales = pd.DataFrame(valuation.used_sales[_is_of_type(valuation.used_sales, home)])
    sold = np.sort(sales["area"].dropna().to_numpy(float))
    if len(sold) < 4 * FEWEST_SALES:
        return []
    rare, unit = max(FEWEST_SALES, len(sold) // 100), unit_of(valuation.summary)
    areas = {round_area(area, unit) for area in np.geomspace(sold[rare], sold[-1 - rare], _SIZES)}
    kind = {key: home[key] for key in _NAMING[:1] if key in home}
    return [valuation.market.dwellings.typical(sales, kind | {"area": a}) for a in sorted(areas)]


def _levels(valuation: Valuation, homes: Sequence[Home]) -> np.ndarray:
    """Each home's mean log price along the streets, in the unit of ``value_money``."""
    market, order = valuation.market, valuation.layout.order
    along = np.cumsum(valuation.city[order])
    marks = (np.arange(_SAMPLED_SEGMENTS) + 0.5) / _SAMPLED_SEGMENTS * along[-1]
    segments = np.tile(valuation.segments[order[np.searchsorted(along, marks)]], len(homes))
    encoded = market.dwellings.encode(pd.DataFrame(homes)).repeat(_SAMPLED_SEGMENTS, axis=0)
    prices = market.streets(segments, market.dwellings.table(encoded), time_of(valuation))
    means = prices.centre.reshape(len(homes), -1).mean(axis=1)
    return means - np.log([divisor(valuation, home) for home in homes])
