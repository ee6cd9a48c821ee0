"""The options that every figure takes, under the names that GeoPandas and Matplotlib give them."""

from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass, field, fields
from difflib import get_close_matches
from typing import Any, TypedDict

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import BoundaryNorm, Colormap, Normalize
from matplotlib.ticker import MaxNLocator

from geoposs.errors import InputError

_USUAL_CLASSES, _MOST_CLASSES = 7, 50
_SHORT_NAMES = {"lw": "linewidth", "ls": "linestyle", "ms": "markersize", "ec": "edgecolor"}


class Options(TypedDict, total=False):
    """Those beside ``ax``, ``cmap`` and ``legend``. `Valuation.plot` describes them."""

    figsize: tuple[float, float]
    title: str
    note: str
    xlabel: str
    ylabel: str
    fontsize: float
    legend_kwds: Mapping[str, Any]
    vmin: float
    vmax: float
    norm: Normalize
    scheme: str
    k: int
    classification_kwds: Mapping[str, Any]
    missing_kwds: Mapping[str, Any]
    color: Any
    edgecolor: Any
    linewidth: float
    linestyle: Any
    markersize: float
    alpha: float
    zorder: float


@dataclass(frozen=True, kw_only=True)
class Style:
    """The `Options` that a user gave. Whatever is None is left to the figure."""

    cmap: Any = None
    legend: bool = True
    figsize: tuple[float, float] | None = None
    title: str | None = None
    note: str | None = None
    xlabel: str | None = None
    ylabel: str | None = None
    fontsize: float | None = None
    legend_kwds: Mapping[str, Any] | None = None
    vmin: float | None = None
    vmax: float | None = None
    norm: Normalize | None = None
    scheme: str | None = None
    k: int | None = None
    classification_kwds: Mapping[str, Any] | None = None
    missing_kwds: Mapping[str, Any] | None = None
    #: Those that go to Matplotlib's artists as they are.
    pen: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, options: Mapping[str, Any], **more: Any) -> "Style":
        given = {_SHORT_NAMES.get(name, name): each for name, each in {**options, **more}.items()}
        known = ["cmap", "legend", *Options.__annotations__]
        if unknown := [name for name in given if name not in known]:
            close = get_close_matches(unknown[0], known, 1)
            raise InputError(
                f"A figure has no option {unknown[0]!r}. "
                + (f"Did you mean {close[0]!r}?" if close else f"It takes ax, {', '.join(known)}.")
            )
        own = {each.name: given.pop(each.name) for each in fields(cls) if each.name in given}
        style = cls(**own, pen={name: each for name, each in given.items() if each is not None})
        if style.vmin is not None and style.vmax is not None and not style.vmin < style.vmax:
            raise InputError(f"vmin must be below vmax; got {style.vmin} and {style.vmax}.")
        if style.k is not None and style.k not in range(2, _MOST_CLASSES + 1):
            raise InputError(f"k is a number of classes from 2 to {_MOST_CLASSES}; got {style.k}.")
        return style

    def axes(self, ax: Axes | None) -> Axes | None:
        """The user's axes, or new ones of their `figsize`. None leaves the size to the figure."""
        if ax is None and self.figsize is not None:
            return plt.subplots(figsize=self.figsize, layout="constrained")[1]
        return ax

    def drawn_with(self, *names: str, **usual: Any) -> dict[str, Any]:
        """The `usual` keywords of an artist, with the user's in place of those and of `names`."""
        wanted = {*names, *usual, "alpha", "zorder"}
        return usual | {name: each for name, each in self.pen.items() if name in wanted}

    def colormap(self, usual: Colormap | None = None) -> Any:
        if self.cmap is None:
            return usual
        try:
            return mpl.colormaps.get_cmap(self.cmap)
        except (TypeError, ValueError) as error:
            raise InputError(
                f"cmap names a colour map, such as 'viridis'; got {self.cmap!r}."
            ) from error

    @property
    def sets_classes(self) -> bool:
        """Whether it says where a map's classes begin and end."""
        return any(each is not None for each in (self.vmin, self.vmax, *self._of_maps))

    def check_for_chart(self) -> None:
        if any(each is not None for each in self._of_maps):
            raise InputError(
                "norm, scheme, k and classification_kwds set the classes of a map, and this "
                "figure is a chart. Give its scale with vmin and vmax."
            )

    def breaks(self, values: np.ndarray) -> np.ndarray:
        """The bounds between a map's classes. With `vmin` and `vmax`, the `values` play no part."""
        norm, count = self.norm, self.k or _USUAL_CLASSES
        if isinstance(norm, BoundaryNorm):
            return np.asarray(norm.boundaries[1:-1], float)
        given = (self.vmin, self.vmax) if norm is None else (norm.vmin, norm.vmax)
        ends = zip(given, (values.min(), values.max()), strict=True)
        low, high = (usual if end is None else end for end, usual in ends)
        if self.scheme is not None:
            return self._classified(values.clip(low, high))
        steps = np.linspace(0, 1, count + 1)[1:-1]
        if norm is not None:
            norm = copy(norm)
            norm.vmin, norm.vmax = low, high
            return np.asarray(norm.inverse(steps), float)
        if given == (None, None):
            return np.quantile(values, steps)
        return low + steps * (high - low) if self.k else _round_steps(low, high)

    @property
    def _of_maps(self) -> tuple[Any, ...]:
        return self.norm, self.scheme, self.k, self.classification_kwds

    def _classified(self, values: np.ndarray) -> np.ndarray:
        import mapclassify

        asked = {"k": self.k or 5, **(self.classification_kwds or {})}
        try:
            bins = mapclassify.classify(values, self.scheme, **asked).bins
        except (TypeError, ValueError) as error:
            raise InputError(f"The scheme {self.scheme!r} cannot be used. {error}") from error
        # A user's own bins are all kept, so that panels share them whatever their largest value.
        return np.asarray(asked.get("bins", bins[:-1]), float)


def _round_steps(low: float, high: float) -> np.ndarray:
    locator = MaxNLocator(_USUAL_CLASSES + 1, steps=[1, 2, 2.5, 5, 10])
    ticks = np.asarray(locator.tick_values(low, high))
    slack = 1e-9 * (high - low)
    return ticks[(ticks > low + slack) & (ticks < high - slack)]


PLAIN = Style()
