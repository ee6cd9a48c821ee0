"""What a network may know besides its tables."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field

import pandas as pd

from geoposs.graphs.data.bins import Bins
from geoposs.graphs.data.evidence import Evidence


@dataclass(frozen=True)
class Notes:
    """The bins behind some attributes, their labels, each edge's stability, and what it shows."""

    bins: Mapping[Hashable, Bins] = field(default_factory=dict)
    labels: Mapping[Hashable, str] = field(default_factory=dict)
    stability: Mapping[tuple[Hashable, Hashable], float] = field(default_factory=dict)
    description: str = ""

    def binned(self, evidence: Evidence | None) -> Evidence | None:
        """Replace the numbers and ranges in `evidence` by the names of their bins."""
        if not self.bins or not isinstance(evidence, Mapping | pd.Series):
            return evidence
        return {
            name: self.bins[name].read(name, seen) if name in self.bins else seen
            for name, seen in evidence.items()
        }

    def with_edges(self, answer: pd.Series) -> pd.DataFrame:
        """Put the edges of each binned target before the degrees."""
        parts = []
        for name in filter(self.bins.__contains__, answer.index.names):
            edges = self.bins[name].to_frame().loc[answer.index.get_level_values(name)]
            prefix = f"{name} " if answer.index.nlevels > 1 else ""
            parts.append(edges.set_axis(answer.index).add_prefix(prefix))
        return pd.concat([*parts, answer], axis=1)
