"""What became of a layer's rows, and the limits past which a row is set aside."""

from collections import Counter
from dataclasses import dataclass, field

import geopandas as gpd
import numpy as np

from geoposs.errors import warn
from geoposs.streets.crs import MAX_EDGE_METRES, MAX_REACH_METRES

STRAY, REMOTE = "a stray vertex", "far from the rest"


def longest_side(layer: str) -> float:
    """A longer side is no real one: it leads to a vertex with a mistyped coordinate."""
    return 2_000.0 if layer == "buildings" else MAX_EDGE_METRES


@dataclass
class Tally:
    """Rows of a layer: how many came, and how many were set aside or mended, by reason."""

    rows: int = 0
    set_aside: Counter[str] = field(default_factory=Counter)
    mended: Counter[str] = field(default_factory=Counter)
    examples: dict[str, int] = field(default_factory=dict)  # a row's position, by reason

    def keep(self, layer: gpd.GeoDataFrame, good: np.ndarray, reason: str) -> gpd.GeoDataFrame:
        self.set_aside[reason] += int((~good).sum())
        if good.all():
            return layer
        self.examples[reason] = layer.index[~good].min()
        return layer[good]

    @property
    def reasons(self) -> str:
        return ", ".join(f"{why}: {n:,}" for why, n in (+self.set_aside).items()) or "it is empty"

    def announce(self, name: str) -> None:
        """Warn of what would otherwise pass for a result."""
        if self.set_aside.total() >= self.rows:
            warn(
                f"No row of the {name} layer can be used ({self.reasons}), so its "
                "metrics are left out. docs/metrics.md lists the geometry and columns it needs."
            )
        faults = {
            STRAY: f"a side over {longest_side(name) / 1000:g} km long",
            REMOTE: f"a place over {MAX_REACH_METRES / 1000:,.0f} km from the middle of the others",
        }
        for why, fault in faults.items():
            if self.set_aside[why]:
                warn(
                    f"{self.set_aside[why]:,} row(s) of the {name} layer were set aside for having "
                    f"{fault}, the first at position {self.examples[why]}. "
                    "Look for a mistyped coordinate."
                )

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(
            self.rows + other.rows,
            self.set_aside + other.set_aside,
            self.mended + other.mended,
            other.examples | self.examples,
        )

    def as_dict(self) -> dict:
        return {"rows": self.rows, "set_aside": dict(+self.set_aside), "mended": dict(+self.mended)}
