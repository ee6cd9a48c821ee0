"""Sales and homes that have no point: their sets on the ground, and the variance that those add."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.spatial import KDTree

from geoposs.market.field.patches import Field
from geoposs.market.field.regression import Variances
from geoposs.market.field.sets import Sample, spread_out
from geoposs.market.ground import SPOT, Ground
from geoposs.streets.layout import Layout
from geoposs.streets.sharing import radius, vagueness

# Addresses with no point get dummy coordinates, on a grid that lies this far off any map.
_OFF_THE_MAP, _GRID_METRES = -1e9, 10.0
# With no house numbers, place and noise are confounded. In the widest set, this share of the noise
# may be variance of place.
_MAY_BE_PLACE = 2 / 3
_ENOUGH_SALES = 2_000


def spots_of(
    ground: Ground, layout: Layout, places: pd.DataFrame, sets: sparse.csr_array
) -> pd.DataFrame:
    """Where on the ground some places lie, with ``set``, ``vagueness`` and ``building`` if needed.

    A place has a ``street``, a share ``along`` it, ``x`` and ``y``, a ``set`` and a ``building``.
    """
    segment = ground.find(layout.centres[places["street"].to_numpy()])
    spots = ground.spots(segment, places["along"].to_numpy(), places[["x", "y"]].to_numpy())
    if ((of_row := places["set"].to_numpy()) < 0).all():
        return spots
    vague, sets = vagueness(sets, layout), sets[:, layout.order].sorted_indices()
    middles = ground.spots(ground.find(layout.centres[layout.order[sets.indices]]))
    parts = (
        np.split(each, sets.indptr[1:-1]) for each in (middles[list(SPOT)].to_numpy(), sets.data)
    )
    samples = np.array([*map(Sample.of, *parts), None], object)
    return spots.assign(
        set=samples[of_row],
        vagueness=np.append(vague, 0)[of_row],
        building=places["building"].to_numpy(),
    )


def has_point(rows: pd.DataFrame) -> np.ndarray:
    return rows["set"].isna().to_numpy() if "set" in rows else np.ones(len(rows), bool)


def doors(spots: pd.DataFrame, *, sold: bool) -> np.ndarray:
    """Coordinates that are the same for the rows of one building, and differ for all others."""
    xy = spots[["x", "y"]].to_numpy(float, copy=True)
    if "set" in spots:
        building, is_vague = spots["building"].to_numpy(), spots["set"].notna().to_numpy()
        across, up = (building >> np.uint64(40)) + 2.0, (building % np.uint64(2**24)).astype(float)
        # With no number, each sale is a building of its own, and no home is in one of those.
        across[building == 0], up[building == 0] = sold, np.flatnonzero(building == 0)
        xy[is_vague] = (_OFF_THE_MAP - _GRID_METRES * np.column_stack([across, up]))[is_vague]
    return xy


def nearest_sales(
    homes: pd.DataFrame, sales: pd.DataFrame, ranks: list[int]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each home: the likely metres to its nearest sales, which they are, and which are sure."""
    buildings = [
        np.asarray(each.get("building", np.zeros(len(each), np.uint64))) for each in (homes, sales)
    ]
    # A set's sales share one point. A small third coordinate ranks the home's own building first.
    asked, sold = (
        np.column_stack([each[["x", "y"]].to_numpy(), (building % np.uint64(2**20)) / 2**20])
        for each, building in zip((homes, sales), buildings, strict=True)
    )
    metres, found = KDTree(sold).query(asked, ranks)
    ours, theirs = (
        radius(np.asarray(each.get("vagueness", np.zeros(len(each))))) for each in (homes, sales)
    )
    is_same = (buildings[0][:, None] == buildings[1][found]) & (buildings[0][:, None] > 0)
    unknown = np.hypot(ours[:, None], theirs[found])
    return np.hypot(metres, unknown) * ~is_same, found, is_same | (unknown == 0)


def own_variance(variances: Variances, rows: pd.DataFrame) -> np.ndarray:
    """What a vague place, and a sale's ranges, add to the variance of each row's price."""
    vague, added = (np.asarray(rows.get(name, 0.0)) for name in ("vagueness", "added"))
    terms = variances.terms
    at_a_point = terms.get("unplaced", 0) - terms.get("place in noise", 0)
    return np.where(vague > 0, terms.get("position", 0) * vague**2, at_a_point) + added


def variance_within(field: Field, explained: np.ndarray | None, rows: pd.DataFrame) -> np.ndarray:
    """How much the price of a place varies within each row's set, as far as the field can tell.

    Without what the metrics have `explained`, this is only the part that the field leaves open.
    """
    if "set" not in rows:
        return np.zeros(len(rows))
    is_vague, variance = rows["set"].notna().to_numpy(), np.zeros(len(rows))
    spots, means, which = spread_out(rows[is_vague])
    first = np.flatnonzero(is_vague)[np.unique(which, return_index=True)[1]]
    homes = rows.drop(columns=["set", *SPOT]).iloc[first.repeat(np.diff(means.indptr))]
    homes = spots.join(homes.reset_index(drop=True)).assign(address=-1)
    possible = field.draws(homes).astype(float)
    if explained is not None:
        possible += (field.estimate(homes) + explained[spots["segment"].to_numpy()])[:, None]
    variance[is_vague] = np.mean(means @ possible**2 - (means @ possible) ** 2, axis=1)[which]
    return variance


def with_unplaced(
    variances: Variances, field: Field, sales: pd.DataFrame, is_by_zone: bool
) -> Variances:
    """Add ``unplaced``: how much more sales differ within their sets than the field allows for.

    The field sees only the sets' means, which are smooth. A single street's range needs the rest.
    A home with a point then has that twice, so the ``place in noise`` is taken off again. In a
    market that `is_by_zone`, so is the ``zone in noise`` for a home that is known by its zone.
    """
    if "set" not in sales:
        return variances
    sales, terms = sales[:: 1 + len(sales) // _ENOUGH_SALES], variances.terms
    untold = _MAY_BE_PLACE * (variances.noise + terms.get("address", 0.0))
    is_unnumbered = (sales["building"] == 0) & sales["set"].notna()
    seen = (terms.get("position", 0.0) + untold * is_unnumbered) * sales["vagueness"] ** 2
    within = variance_within(field, None, sales)
    excess = max(float(np.mean(seen - within)), 0.0)
    twice = min(float(np.mean(is_unnumbered * (within + excess))), 0.9 * variances.noise)
    terms = terms | {"unplaced": excess, "place in noise": twice}
    return replace(variances, terms=terms | ({"zone in noise": twice} if is_by_zone else {}))
