"""Choosing each attribute's parents, among those whose edges are stable."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from geoposs.steps.dependencies.stability import Bootstrap, Link

_SHUFFLES = 19
_LEAST_PATCH = 16  # streets, so that most of those that pool their sales stay together


@dataclass(frozen=True)
class Selection:
    codes: Mapping[str, np.ndarray]  # each column's bins
    redraws: Bootstrap
    max_parents: int
    margin: float
    least: float  # the stability that an edge needs
    is_local: bool  # whether an edge must also hold within blocks
    luck: float = 0.0  # if not, the most information that any column has on a shuffled child

    def stability(
        self, child: np.ndarray, parent: str, parents: Sequence[str] = (), least: float = 0.0
    ) -> float:
        link = self.link(child, parent, parents)
        if self.is_local:
            return link.stability(self.margin, least)
        return link.share_above(self.margin * self.luck)

    def link(self, child: np.ndarray, parent: str, parents: Sequence[str] = ()) -> Link:
        others = [self.codes[name] for name in parents if name != parent]
        return Link(child, self.codes[parent], others, self.redraws)

    def parents(self, child: np.ndarray, themes: Sequence[Sequence[str]]) -> dict[str, float]:
        """Choose at most one column of each theme; return each with its edge's stability."""
        if self.is_local or not self.margin:
            return self._parents(child, themes)
        return replace(self, luck=self._luck(child, themes))._parents(child, themes)

    def _luck(self, child: np.ndarray, themes: Sequence[Sequence[str]]) -> float:
        """The most that any column tells about a shuffled child (Westfall and Young 1993).

        Streets are shuffled in patches of about a block, since neighbours are alike.
        """
        count = min(self.redraws.count, len(child) // _LEAST_PATCH)
        patches = np.array_split(child, max(count, 8))
        rng, most = np.random.default_rng(0), 0.0
        for _ in range(_SHUFFLES):
            shuffled = np.concatenate([patches[at] for at in rng.permutation(len(patches))])
            for name in chain(*themes):
                most = max(most, self.link(shuffled, name).strength().information)
        return most

    def _parents(self, child: np.ndarray, themes: Sequence[Sequence[str]]) -> dict[str, float]:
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
        """Test only each theme's clearest column, so that near copies add no false positives."""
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
                # The theme enters as its most informative column, if that is stable too.
                return fullest if self._holds(child, fullest, parents) else clearest
        return None

    def _holds(self, child: np.ndarray, name: str, parents: list[str]) -> bool:
        return self.stability(child, name, parents, self.least) >= self.least

    def _still_stable(self, child: np.ndarray, parents: list[str]) -> dict[str, float]:
        """A new parent can explain an earlier one away. The weakest goes, until all are stable."""
        found = {name: self.stability(child, name, parents) for name in parents}
        if min(found.values(), default=1) >= self.least:
            return found
        weakest = min(found, key=found.__getitem__)
        return self._still_stable(child, [name for name in parents if name != weakest])
