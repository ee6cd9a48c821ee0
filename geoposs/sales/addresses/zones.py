"""Which segments lie in a zone, postcode or town: by its outline, or by what is known in it."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
import shapely
from scipy.spatial import KDTree

from geoposs.sales.addresses.gazetteer import Gazetteer
from geoposs.sales.addresses.named import NamedStreets
from geoposs.sales.addresses.parts import ZONE_KINDS, mapped, texts_of, zone_label

#: The kind of the marks that show where the register has sales at all.
REGISTER = "register"
# A street that forms a border belongs to both sides.
_BORDER_METRES = 25.0
# A segment may lie in the zone of any of its nearest few marks, if they are within reach.
_NEAREST_MARKS, _LEAST_REACH_METRES = 5, 300.0
_FEWEST_MARKS, _FEWEST_OF_REGISTER = 3, 30
# The weight of a segment that is near no mark, beside that of one in the zone.
_UNCHARTED = 0.05
_NEARLY_ALL = 0.85


class Zone(NamedTuple):
    """The sorted `rows` of its segments. `charted` marks all segments whose zone is known."""

    rows: np.ndarray
    charted: np.ndarray
    is_drawn: bool

    def weights(self, rows: np.ndarray) -> np.ndarray:
        """1 for the segments in the zone, 0 for those in another, and little for the rest."""
        at = np.searchsorted(self.rows, rows).clip(max=len(self.rows) - 1)
        return np.where(self.rows[at] == rows, 1.0, _UNCHARTED * ~self.charted[rows])


class Zones:
    def __init__(self, named: NamedStreets, gazetteer: Gazetteer) -> None:
        self._named, self._gazetteer = named, gazetteer

    def get(self, kind: str, label: str) -> Zone | None:
        """An outline comes first, then a column of the streets, then the marks."""
        return self._outlined.get(label) or self._others.get((kind, label))

    def labels(self, kind: str) -> set[str]:
        return {*self._outlined, *(label for each, label in self._others if each == kind)}

    def divide(self, kind: str, street: int) -> bool:
        """Whether the register has this street in several zones of this kind."""
        return self._named.index.names[street] in self._divided[kind]

    @cached_property
    def _divided(self) -> dict[str, set[str]]:
        known, divided = self._gazetteer.addresses, {}
        for kind in ZONE_KINDS:
            labels = known[known[kind] != ""].groupby("street")[kind]
            commonest = labels.value_counts(normalize=True).groupby("street").max()
            divided[kind] = set(commonest.index[commonest < _NEARLY_ALL])
        return divided

    @cached_property
    def _outlined(self) -> dict[str, Zone]:
        zones, centres = self._gazetteer.zones, self._named.layout.centres
        if zones.empty:
            return {}
        outlines = shapely.buffer(zones["outline"].to_numpy(), _BORDER_METRES, quad_segs=2)
        zone, row = shapely.STRtree(shapely.points(centres)).query(outlines, "intersects")
        return _grouped(zones["zone"].to_numpy()[zone], row, np.ones(len(centres), bool), True)

    @cached_property
    def _others(self) -> dict[tuple[str, str], Zone]:
        found: dict[tuple[str, str], Zone] = {}
        for kind, marks in self._gazetteer.marks.groupby("kind"):
            found |= {(kind, label): zone for label, zone in self._around(marks).items()}
        for kind in ZONE_KINDS:
            labels = np.asarray(mapped(texts_of(self._named.streets, kind), zone_label), object)
            rows = np.flatnonzero(labels != "")
            stated = _grouped(labels[rows], rows, labels != "", True)
            found |= {(kind, label): zone for label, zone in stated.items()}
        return found

    def _around(self, marks: pd.DataFrame) -> dict[str, Zone]:
        fewest = np.where(marks["kind"] == REGISTER, _FEWEST_OF_REGISTER, _FEWEST_MARKS)
        marks = marks[marks.groupby("label")["x"].transform("size") >= fewest]
        if marks.empty:
            return {}
        tree = KDTree(marks[["x", "y"]].to_numpy())
        reach = max(_LEAST_REACH_METRES, 2 * np.quantile(tree.query(tree.data, [2])[0], 0.9))
        metres, mark = tree.query(self._named.layout.centres, _NEAREST_MARKS, 0, 2, reach)
        row, rank = np.nonzero(np.isfinite(metres))
        labels = marks["label"].to_numpy()[mark[row, rank]]
        return _grouped(labels, row, np.isfinite(metres[:, -1]), False)


def _grouped(
    labels: np.ndarray, rows: np.ndarray, charted: np.ndarray, is_drawn: bool
) -> dict[str, Zone]:
    groups = pd.Series(rows).groupby(labels).indices
    return {label: Zone(np.unique(rows[at]), charted, is_drawn) for label, at in groups.items()}
