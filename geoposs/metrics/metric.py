"""What a metric is, and what it is shown when it is computed."""

import inspect
import math
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import geopandas as gpd

from geoposs.errors import InputError
from geoposs.metrics.scene import Scene

FAMILIES = ("fabric", "network", "function", "stock", "landscape")


@dataclass(frozen=True)
class Metric:
    """One number per street segment.

    Parameters
    ----------
    name
        Its column. It starts with a family and an underscore, as in ``landscape_trees``.
    compute
        Takes a `Scene` and returns one value per row of ``scene.streets``. Metrics may share a
        function, which is then called once and returns a dict or frame with an entry for each.
    needs
        Names of the layers it reads. Without one of them, the metric is left out.
    reach
        Metres from a segment beyond which nothing can change its value. The default, infinity,
        has the metric computed in one piece, never in tiles.
    label, unit, meaning
        What `describe` says of it.
    theme
        A plain name under which it is grouped with metrics that say much the same, such as
        ``"greenery"``. Without one, it is a theme by itself.
    beyond_coverage
        Keep values where its layers do not cover the area. By default they are missing there.

    Examples
    --------
    >>> import geoposs, numpy as np
    >>> def count_trees(scene):
    ...     trees = scene.layers["trees"].sindex
    ...     street, _ = trees.query(scene.streets.geometry, "dwithin", distance=15)
    ...     return np.bincount(street, minlength=len(scene.streets))
    >>> trees = geoposs.metrics.Metric("landscape_trees", count_trees, needs=("trees",), reach=15)
    >>> trees.family
    'landscape'
    """

    name: str
    compute: Callable[[Scene], Any]
    _: KW_ONLY
    needs: tuple[str, ...] = ()
    reach: float = math.inf
    label: str = ""
    unit: str = ""
    meaning: str = ""
    theme: str = ""
    beyond_coverage: bool = False

    def __post_init__(self) -> None:
        if self.family not in FAMILIES or self.name == self.family:
            raise InputError(
                f"The metric name '{self.name}' must start with its family, or models would not "
                f"use it. Put one of these before it: {', '.join(f + '_' for f in FAMILIES)}."
            )
        if not self.reach >= 0:
            raise InputError(f"The reach of {self.name} must be zero or more metres.")
        needs = (self.needs,) if isinstance(self.needs, str) else tuple(self.needs)
        object.__setattr__(self, "needs", needs)

    @property
    def family(self) -> str:
        return self.name.partition("_")[0]

    @classmethod
    def from_function(
        cls,
        function: Callable[..., Any],
        *,
        of: str = "buildings",
        statistic: str = "median",
        values: str | Callable[[gpd.GeoDataFrame], Any] | None = None,
        column: str | None = None,
        name: str = "",
        reach: float | None = None,
        label: str = "",
        unit: str = "",
        meaning: str = "",
        theme: str = "",
    ) -> Self:
        """Make a street metric of a momepy measure, or of a function of yours in that style.

        Parameters
        ----------
        function
            Returns a number for each building, cell or street. Its arguments are filled by their
            names in momepy, such as ``geometry``, ``height`` and ``graph``.
        of
            What it measures: "buildings", their tessellation "cells", or "streets".
        statistic
            How the buildings or cells of a segment make one number, by its name in pandas.
        values
            What to give for an argument ``y``: a column, or a function of the layer. By default
            the area, or the length of a street.
        column
            The column to keep, if the function returns several.
        name, reach, label, unit, meaning, theme
            As for any `Metric`. The function suggests its name, reach and meaning.

        Examples
        --------
        >>> import geoposs, momepy
        >>> corners = geoposs.metrics.Metric.from_function(momepy.corners, statistic="max")
        >>> town = geoposs.simulate_town(size=200)
        >>> streets = town.streets.poss.measure(buildings=town.buildings, metrics=corners)
        >>> float(streets["fabric_building_corners"].median())
        4.0
        """
        from geoposs.metrics.elements import OfElements

        compute = OfElements(function, of, statistic, values, column)
        if not name:
            if not compute.plain.__name__.isidentifier():
                raise InputError("Give a lambda's metric a name, as in name='fabric_depth'.")
            words = [of[:-1], compute.plain.__name__.removeprefix(f"{of[:-1]}_"), column, values]
            name = "_".join(["fabric", *(word for word in words if isinstance(word, str))])
        if not meaning:
            summary = (inspect.getdoc(compute.plain) or "").partition("\n\n")[0].rstrip(".")
            over = "" if of == "streets" else f" ({statistic} over the segment's {of})"
            meaning = " ".join(summary.split()) + over if summary else ""
        return cls(
            name,
            compute,
            needs=compute.needs,
            reach=compute.reach if reach is None else reach,
            label=label,
            unit=unit,
            meaning=meaning,
            theme=theme,
        )


def layer_of(need: str) -> str:
    """A need is a layer (``buildings``), or a column or kind in one (``buildings.height``)."""
    return need.partition(".")[0]


def input_of(need: str) -> str:
    """Word a need as users know it: by the column they give, not the one derived from it."""
    layer, _, part = need.partition(".")
    given = {"road_class": "highway", "non_residential": "use", "house": "dwelling_type"}
    return f"{layer} ({given.get(part, part)})" if part else layer
