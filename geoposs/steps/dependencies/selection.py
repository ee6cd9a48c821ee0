"""Choosing each attribute's parents, among those whose edges are stable."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from geoposs.steps.dependencies.stability import Bootstrap, Link


@dataclass(frozen=True)
class Selection:
    codes: Mapping[str, np.ndarray]  # each column's bins
    redraws: Bootstrap
    max_parents: int
    margin: float
    least: float  # the stability that an edge needs
    is_local: bool  # whether an edge must also hold within blocks

    def stability(self, child: np.ndarray, parent: str, parents: Sequence[str] = ()) -> float:
        return self.link(child, parent, parents).stability(self.margin, self.is_local)

    def link(self, child: np.ndarray, parent: str, parents: Sequence[str] = ()) -> Link:
        others = [self.codes[name] for name in parents if name != parent]
        return Link(child, self.codes[parent], others, self.redraws)

    def parents(self, child: np.ndarray, themes: Sequence[Sequence[str]]) -> dict[str, float]:
        """Choose at most one column of each theme; return each with its edge's stability."""
        chosen: dict[str, float] = {}
        waiting = list(themes)
        while len(chosen) < self.max_parents and waiting:
            if (new := self._next(child, waiting, [*chosen])) is None:
                break
            waiting = [theme for theme in waiting if new not in theme]
            chosen = self._still_stable(child, [*chosen, new])
        return chosen

    def _next(
        self, child: np.ndarray, themes: Sequence[Sequence[str]], parents: list[str]
    ) -> str | None:
        """Test only each theme's clearest column, so that near copies get no more tries."""
        leads = []
        for theme in themes:
            scores = {name: self.link(child, name, parents).strength() for name in theme}
            fullest = max(theme, key=lambda name: scores[name].information)
            clearest = (
                max(theme, key=lambda name: scores[name].clarity) if self.is_local else fullest
            )
            leads.append((scores[clearest].information, clearest, fullest))
        for _, clearest, fullest in sorted(leads, key=lambda lead: -lead[0]):
            if self._holds(child, clearest, parents):
                # The theme is in. Let it enter as the column that tells most, if that holds too.
                return fullest if self._holds(child, fullest, parents) else clearest
        return None

    def _holds(self, child: np.ndarray, name: str, parents: list[str]) -> bool:
        link = self.link(child, name, parents)
        return link.stability(self.margin, self.is_local, self.least) >= self.least

    def _still_stable(self, child: np.ndarray, parents: list[str]) -> dict[str, float]:
        """A new parent can explain an earlier one away. The weakest goes, until all are stable."""
        found = {name: self.stability(child, name, parents) for name in parents}
        if min(found.values(), default=1) >= self.least:
            return found
        weakest = min(found, key=found.__getitem__)
        return self._still_stable(child, [name for name in parents if name != weakest])
