"""Bringing a valuation up to date with new sales."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import geopandas as gpd
import numpy as np
import pandas as pd

from geoposs.data_schemas.ranges import range_columns
from geoposs.errors import InputError, warn
from geoposs.market.dwellings import AREA, TYPE
from geoposs.screening.dates import STRAY_DATE
from geoposs.screening.traits import by_rule
from geoposs.streets.addresses.parts import NAMED, PLACE_COLUMNS
from geoposs.streets.crs import require_crs
from geoposs.streets.dates import dates_of
from geoposs.streets.placement import USED
from geoposs.streets.shifts import shift_of
from geoposs.valuation.door.imprecise import at_centres, imprecise_sales
from geoposs.valuation.door.overlap import overlap
from geoposs.valuation.door.sales import screen_sales
from geoposs.valuation.fitting import Options, fit_parts
from geoposs.valuation.questions.pricing import priced

if TYPE_CHECKING:
    from geoposs.valuation.valuation import Valuation

# Once this share of the sales is new to the streets' model and drivers, they are learned again.
_STALE = 0.2
# New sales whose median price or area differs by this factor are in another unit or market.
_OTHER_SCALE, _ENOUGH_TO_TELL = 3.0, 20


def update(
    valuation: "Valuation", new_sales: gpd.GeoDataFrame, *, client: Any = None
) -> "Valuation":
    """Add sales, and value the same home on the same streets at the date of the latest.

    The new sales may overlap the old. None is counted twice, and one with a known ``sale_id``
    corrects the old record. ``summary["update"]`` has the counts. The market is fitted again. The
    drivers, SHAP and Moran's tests are kept until a fifth of the sales are new to them.

    >>> earlier = valuation.streets.poss.value(town.sales[town.sales["date"] < "2024-10"])
    >>> later = earlier.update(town.sales[town.sales["date"] >= "2024"])
    >>> len(later.sales) == len(town.sales)
    True
    """
    old, options = valuation.used_sales, Options(**valuation.parameters["value"])
    new = _read_alike(valuation, new_sales, options)
    _check_alike(old, new, [*valuation.market.dwellings.names])
    assert valuation.sales is not None, "used_sales has checked"
    known, corrected = overlap(valuation.sales, new, valuation.layout.crs)
    counts = {"added": int((~known).sum() - corrected.sum()), "corrected": int(corrected.sum())}
    counts["known"] = int(known.sum())
    if known.all():
        warn(f"All {len(new):,} sales are known already, so nothing has changed.")
        return valuation
    sales = _joined(valuation.sales[~corrected], new[~known])
    streets, layout, gazetteer = valuation.streets, valuation.layout, valuation.gazetteer
    screened = screen_sales(sales, (), options.keep, at_centres(sales, streets, layout, gazetteer))
    if refusals := screened.refusals or list(filter(None, [shift_of(streets, layout, new)])):
        raise InputError(" ".join(refusals))
    if screened.notes:
        warn(" ".join(screened.notes))

    # An old sale keeps its fate, unless it was a late date that later sales now bear out.
    fate = sales["status"].astype(object).fillna(STRAY_DATE).replace(USED, "").to_numpy()
    reasons = np.where(fate == STRAY_DATE, screened.reasons, fate)

    unseen = valuation.summary.get("update", {}).get("unexplained", 0) + int((~known).sum())
    is_stale = unseen > _STALE * len(sales) or valuation.model is None
    parts = fit_parts(
        streets,
        layout,
        screened.sales,
        options,
        home=valuation.home,
        per_area=valuation.per_area,
        model=valuation.model if options.has_given_model else None,
        premises=valuation.market.estimator.corrections.premises,
        client=client,
        set_aside=reasons,
        gazetteer=gazetteer,
        earlier=None if is_stale else valuation,
    )
    counts["unexplained"] = 0 if is_stale else unseen
    parts["summary"] = valuation.summary | parts["summary"] | {"update": counts}
    parts["summary"] |= {key: valuation.summary[key] for key in {"currency"} & {*valuation.summary}}
    return priced(replace(valuation, **parts), client)


def _read_alike(valuation: "Valuation", sales: pd.DataFrame, options: Options) -> gpd.GeoDataFrame:
    """With ranges and the traits' cells read as the old sales' were."""
    traits = [name for name in (*options.traits, *options.assessments) if name in sales]
    sales = imprecise_sales(sales, valuation.streets, traits)
    require_crs(sales, "sales")
    rules = {name: dict(options.rules[name]) for name in traits if name in options.rules}
    return sales.assign(**{name: by_rule(sales[name], rule).array for name, rule in rules.items()})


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
    columns = columns.drop(columns=["placed_by", "segment", "status"], errors="ignore")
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
