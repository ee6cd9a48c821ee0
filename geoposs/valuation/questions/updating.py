"""Bringing a valuation up to date with new sales."""

from typing import TYPE_CHECKING, Any

import geopandas as gpd
import numpy as np
import pandas as pd

from geoposs.data_schemas.ranges import range_columns
from geoposs.data_schemas.sales import AREA, TYPE
from geoposs.errors import InputError, warn
from geoposs.sales import prepare
from geoposs.sales.addresses.parts import NAMED, PLACE_COLUMNS
from geoposs.sales.merging import overlap
from geoposs.sales.preparing import prepare_again
from geoposs.streets.dates import dates_of
from geoposs.valuation.fitting import map_to_refit, refitted
from geoposs.valuation.questions.pricing import priced

if TYPE_CHECKING:
    from geoposs.valuation.valuation import Valuation

# New sales whose median price or area differs by this factor are in another unit or market.
_OTHER_SCALE, _ENOUGH_TO_TELL = 3.0, 20


def update(
    valuation: "Valuation", new_sales: gpd.GeoDataFrame, *, client: Any = None
) -> "Valuation":
    """Add sales, and value the same home on the same streets at the date of the latest.

    The new sales may overlap the old. None is counted twice, and one with a known ``sale_id``
    corrects the old record. ``summary["update"]`` has the counts. All is fitted afresh.

    >>> earlier = valuation.streets.poss.value(town.sales[town.sales["date"] < "2024-10"])
    >>> later = earlier.update(town.sales[town.sales["date"] >= "2024"])
    >>> len(later.sales) == len(town.sales)
    True
    """
    old, reading = valuation.used_sales, valuation.reading
    new = prepare(new_sales, keep=reading.kept, needs_point=False).sales
    _check_alike(old, new, [*valuation.market.dwellings.names])
    assert valuation.sales is not None, "used_sales has checked"
    known, corrected = overlap(valuation.sales, new, valuation.layout.crs)
    counts = {"added": int((~known).sum() - corrected.sum()), "corrected": int(corrected.sum())}
    counts["known"] = int(known.sum())
    if known.all():
        warn(f"All {len(new):,} sales are known already, so nothing has changed.")
        return valuation
    sales = _joined(valuation.sales[~corrected], new[~known])
    prepared = prepare_again(sales, map_to_refit(valuation), reading)
    prepared.accept()
    later = refitted(
        valuation, prepared, home=valuation.home, per_area=valuation.per_area, client=client
    )
    later.summary["update"] = counts
    later.summary.update(
        {key: valuation.summary[key] for key in {"currency"} & {*valuation.summary}}
    )
    return priced(later, client)


def _check_alike(old: pd.DataFrame, new: pd.DataFrame, traits: list[str]) -> None:
    absent = [name for name in ("price", *traits) if name not in new]
    absent += ["date"] * bool(dates_of(old).notna().any() and dates_of(new).isna().all())
    if absent:
        raise InputError(
            f"The new sales lack {', '.join(absent)}, which the valuation uses. Read them as the "
            "first sales were read, or add the column and leave it empty."
        )
    for name in old.columns.intersection(new.columns).intersection(["price", AREA]):
        before, now = (pd.to_numeric(each[name], errors="coerce").median() for each in (old, new))
        if len(new) >= _ENOUGH_TO_TELL and abs(np.log(now / before)) > np.log(_OTHER_SCALE):
            raise InputError(
                f"The median {name} is {now:,.0f} in the new sales, and was {before:,.0f}. Check "
                "their unit and their kind, or value the streets afresh."
            )


def _joined(old: gpd.GeoDataFrame, new: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    """Old labels stay. If the new ones clash with them, they are numbered on."""
    dated = new.assign(date=dates_of(new).array) if "date" in old else new
    wanted = [*old, "sale_id", "date", "year", TYPE, NAMED, *PLACE_COLUMNS, *range_columns(old)]
    columns = pd.DataFrame(dated).filter([*dict.fromkeys(wanted)])
    columns = columns.drop(columns=["placed_by", "segment"], errors="ignore")
    columns[old.geometry.name] = new.geometry.to_crs(old.crs).array
    if "year" in old and "year" not in new:
        columns["year"] = dates_of(new).dt.year.array
    if "date" in old:
        old = old.assign(date=dates_of(old).array)
    if old.index.nlevels != new.index.nlevels or columns.index.isin(old.index).any():
        old = old if old.index.dtype.kind in "iu" else old.reset_index(drop=True)
        columns.index = pd.RangeIndex(len(columns), name=old.index.name) + old.index.max() + 1
    joined = pd.concat([old, columns])
    joined.attrs = old.attrs
    return joined
