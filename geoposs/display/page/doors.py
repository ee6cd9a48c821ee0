"""The stretch that each house number lies on, as `homes` places it.

The known numbers come from sales, so the page holds runs of numbers, known or not. In a public page
no run may begin or end at a number because it is known.
"""

from typing import Any

import numpy as np
import pandas as pd

from geoposs.display.page.places import base_name
from geoposs.sales.addresses.locating import WAYS
from geoposs.sales.addresses.numbers import values_of
from geoposs.storage.handover import FEWEST_SALES
from geoposs.valuation.questions.siting import located
from geoposs.valuation.valuation import Valuation

MOST_KNOWN = 200_000
# Between two known numbers, at most about this many are tried on each side of the street.
_TRIED = 16
# A public page places whole tens of numbers, and ignores so many doors at each end of the known.
_TEN, _END_DOORS = 10, 2
_SIDE = ["street", "side"]


def door_runs(valuation: Valuation, names: list[str], private: bool) -> dict[str, Any] | None:
    """Runs of odd or of even numbers, and the ``street`` of the runs for each of these `names`."""
    known = valuation.gazetteer.addresses.dropna(subset="x")
    if not 0 < len(known) <= MOST_KNOWN:
        return None
    index = valuation.named.index
    known = pd.DataFrame(
        {
            "street": pd.Index(index.names).get_indexer(known["street"]),
            "value": values_of(known["number"].astype("category")),
        }
    )
    known = known.dropna().query("street >= 0").astype(int).drop_duplicates()
    if private:
        known = known[known.groupby("street")["value"].transform("size") >= FEWEST_SALES]
    if known.empty:
        return None
    doors = _tried(known.sort_values(["street", "value"]), with_known=not private)
    streets = np.array(index.names, object)[doors["street"]]
    found = located(valuation, pd.DataFrame({"street": streets, "number": doors["value"].map(str)}))
    doors["segment"] = np.where(found.way == WAYS.index("address"), found.position, -1)
    doors = _blurred(doors) if private else doors
    runs = doors.groupby(_runs(doors, doors["segment"])).agg(
        street=("street", "first"),
        first=("value", "min"),
        last=("last", "max"),
        segment=("segment", "first"),
    )
    matched = (index.exact(base_name(name)).streets for name in names)
    return {
        name: cells.to_numpy(np.int32) for name, cells in runs.query("segment >= 0").items()
    } | {"streetOf": np.array([each[0] if len(each) == 1 else -1 for each in matched], np.int32)}


def _tried(known: pd.DataFrame, *, with_known: bool) -> pd.DataFrame:
    """The numbers to place, each standing for its side of the street up to ``last``.

    Across a wide gap they are the multiples of a power of two, which do not follow its ends.
    """
    start = known["value"].to_numpy()
    end = known.groupby("street")["value"].shift(-1).fillna(known["value"]).to_numpy(int)
    step = 2 ** np.ceil(np.log2(((end - start) / _TRIED).clip(2))).astype(int)
    start, end = start // _TEN * _TEN, end // _TEN * _TEN + _TEN - 1
    count = end // step - start // step + 1
    gap = np.repeat(np.arange(len(known)), count)
    even = (start[gap] // step[gap] + pd.Series(gap).groupby(gap).cumcount()) * step[gap]
    street = known["street"].to_numpy()[gap]
    sides = [
        pd.DataFrame({"street": street, "value": even + odd, "last": even + odd + step[gap] - 2})
        for odd in (0, 1)
    ]
    doors = pd.concat(sides + [known.assign(last=known["value"])] * with_known).query("value > 0")
    doors = doors.assign(side=doors["value"] % 2).sort_values([*_SIDE, "value", "last"])
    doors = doors.drop_duplicates(["street", "value"], keep="last", ignore_index=True)
    following = doors.groupby(_SIDE)["value"].shift(-1)
    return doors.assign(last=(following - 2).fillna(doors["last"]).astype(int))


def _runs(doors: pd.DataFrame, values: pd.Series) -> pd.Series:
    """A number for each run of equal `values` along one side of a street."""
    keys = doors[_SIDE].assign(values=values)
    return keys.ne(keys.shift()).any(axis=1).cumsum()


def _blurred(doors: pd.DataFrame) -> pd.DataFrame:
    """Keep the order of the stretches, which is a fact of the map, and drop what marks a sale.

    That is the ends of what can be placed, and any door that stands out of that order.
    """
    is_placed = doors["segment"] >= 0
    span, run = _runs(doors, is_placed), _runs(doors, doors["segment"])
    along = doors.groupby(span)
    is_inner = np.minimum(along.cumcount(), along.cumcount(ascending=False)) >= _END_DOORS
    size = run.groupby(run).transform("size")
    longest = run[size.groupby([span, doors["segment"]]).transform("idxmax")].to_numpy()
    segment = doors["segment"].where(is_placed & is_inner & (run == longest))
    segment = segment.groupby(span).ffill().groupby(span).bfill()
    tens = [doors["street"], doors["side"], doors["value"] // _TEN]
    segment = segment.groupby(tens).ffill().groupby(tens).bfill()
    is_kept = is_placed.groupby(tens).transform("mean") > 0.5
    return doors.assign(segment=segment.where(is_kept).fillna(-1).astype(int))
