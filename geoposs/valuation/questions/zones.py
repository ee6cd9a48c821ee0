"""The course of the reference home's price in each of some zones, with its errors."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd
import shapely
from scipy import sparse

from geoposs.learning.threads import plain_algebra
from geoposs.market import events
from geoposs.market.distributions import Prices
from geoposs.market.field.terms import design
from geoposs.streets.crs import to_metric
from geoposs.valuation.questions.groups import Groups
from geoposs.valuation.questions.sold import has_fit

if TYPE_CHECKING:
    from geoposs.valuation.valuation import Valuation

# Each zone takes a solve. Of more than this, those whose sales show the clearest step get one.
_MOST_ZONES = 200
_MOST_ROWS = 200_000


class Course(NamedTuple):
    """Log prices (time, zone), of which `own` is owed to the zones' own sales beyond the field.

    The squares of the `errors` (time, zone, term) add up to the variance, also of any difference.
    """

    field: np.ndarray
    own: np.ndarray
    errors: np.ndarray

    def moved(self, start: int, end: int) -> tuple[np.ndarray, np.ndarray]:
        """The change from one of the times to another, and its errors."""
        estimate = self.field + self.own
        return estimate[end] - estimate[start], self.errors[end] - self.errors[start]


def course_of(
    valuation: "Valuation",
    shares: sparse.csr_array,
    times: np.ndarray,
    zones: Groups | None = None,
    other_home: Mapping[str, Any] | None = None,
) -> Course:
    """`shares` weigh the streets. If they are those of `zones`, each is corrected for an event."""
    market, used = valuation.market, np.unique(shares.indices)
    spots, home = (
        market.ground.spots(valuation.segments[used]),
        market.dwellings.one(other_home or valuation.home),
    )
    shares, found = shares[:, used], []
    for some in np.array_split(times, min(1 + len(times) * len(used) // _MOST_ROWS, len(times))):
        rows = market.rows(pd.concat([spots] * len(some)), home, some.repeat(len(used)))
        weights = sparse.block_diag([shares] * len(some), format="csr")
        found.append(market.estimator.field.combined(rows, weights))
    estimate, draws = (np.concatenate(each) for each in zip(*found, strict=True))
    shape = len(times), shares.shape[0]
    errors = draws.reshape(*shape, -1) * np.sqrt(market.street_errors.inflation / draws.shape[1])
    own = np.zeros(shape)
    if zones is not None and market.span and has_fit(valuation):
        own, more = _corrections(
            valuation, zones, shares, spots, home, np.clip(times, -market.span, 0)
        )
        errors = np.concatenate([errors, more], axis=2)
    return Course(estimate.reshape(shape), own, errors)


def prices_of(
    valuation: "Valuation", centre: np.ndarray, errors: np.ndarray, added: float = 0.0
) -> Prices:
    scale = np.sqrt(np.sum(errors**2, axis=-1, dtype=float) + added + 1e-18)
    return Prices(centre, scale, valuation.market.street_errors.tails)


@plain_algebra()
def _corrections(
    valuation: "Valuation",
    zones: Groups,
    shares: sparse.csr_array,
    spots: pd.DataFrame,
    home: Any,
    times: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    market, resolved = valuation.market, valuation.resolved
    sales = resolved.sales
    time, weight, residual = sales[["time", "weight", "residual"]].to_numpy().T
    members = _sales_in(valuation, zones, sales)
    # A group of one segment is that segment, but a polygon around one is a zone.
    segments, fewest = np.diff(shares.indptr), 2 if zones.shapes is None else 1
    inside = {
        zone: rows
        for zone, rows in enumerate(np.split(members.indices, members.indptr[1:-1]))
        # A zone that holds every sale is the city, whose own course the field follows by the month.
        if events.FEWEST_SALES <= len(rows) < len(sales) and segments[zone] >= fewest
    }
    if len(inside) > _MOST_ZONES:
        step = {z: events.clearest_step(time[r], weight[r], residual[r]) for z, r in inside.items()}
        inside = {zone: inside[zone] for zone in sorted(step, key=step.__getitem__)[-_MOST_ZONES:]}

    shape, patch_of = (len(times), shares.shape[0]), resolved.patch_of(sales)
    own, errors = np.zeros(shape), np.zeros((*shape, events.TERMS))
    patches = {zone: int(np.bincount(patch_of[rows]).argmax()) for zone, rows in inside.items()}
    for zone in sorted(inside, key=patches.__getitem__):
        solved, share = resolved.solved(patches[zone]), shares[[zone]]
        streets = pd.concat([spots.iloc[share.indices]] * len(times))
        rows = market.rows(streets, home, times.repeat(share.nnz))
        means = sparse.kron(sparse.eye_array(len(times)), share.data[None], "csr")
        mean = means @ design(solved.posterior.regression.terms, rows)
        among = np.flatnonzero(np.isin(solved.rows, inside[zone]))
        found = events.correction(solved, time[solved.rows], among, mean, times)
        own[:, zone], errors[:, zone] = found
    return own, errors


def _sales_in(valuation: "Valuation", zones: Groups, sales: pd.DataFrame) -> sparse.csr_array:
    """A row for each zone. A sale belongs to the polygons that hold it, or else by its segment."""
    if zones.shapes is None:
        street = pd.Index(valuation.segments).get_indexer(sales["segment"])
        return sparse.csr_array(zones.members[:, street.clip(0)].multiply(street >= 0))
    shapes = to_metric(zones.shapes.to_frame(), valuation.layout.crs, "areas").geometry.to_numpy()
    points = shapely.STRtree(shapely.points(sales[["x", "y"]].to_numpy()))
    zone, sale = points.query(shapely.make_valid(shapes), "intersects")
    return sparse.csr_array((np.ones(len(zone)), (zone, sale)), (len(shapes), len(sales)))
