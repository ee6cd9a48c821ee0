"""The network of a valuation's drivers, and of the metrics that act through them."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Literal

from geoposs.valuation.questions.refits import effects_with_stability, observed

if TYPE_CHECKING:
    from geoposs.graphs import Network
    from geoposs.valuation.valuation import Valuation


def dependencies(
    valuation: "Valuation",
    columns: Sequence[str] | None = None,
    *,
    location: Literal["removed", "kept"] | None = None,
    bins: int = 3,
    cuts: Mapping[str, Sequence[float]] | None = None,
    max_parents: int = 5,
    margin: float = 1.5,
    stability: float = 0.8,
    seed: int = 0,
) -> "Network":
    """Show which metrics go with the price, and which others act through those.

    With `location` removed, the price's edges are the stable ones of `drivers`. With it kept, the
    network shows the city as it is.

    `columns`, `bins`, `cuts`, `max_parents`, `margin`, `stability` and `seed` are as in
    ``streets.poss.dependencies``, which makes the same test on price classes.

    Examples
    --------
    >>> valuation.dependencies(location="kept").description
    'The city as it is, with location left in'
    >>> linked = {metric for metric, other in valuation.dependencies().edges if other == "price"}
    >>> linked == set(valuation.drivers(by="metric").query("verdict == 'supported'").index)
    True
    """
    from geoposs.steps.dependencies.network import Options, network_of

    options = Options(columns, bins, cuts or {}, max_parents, margin, stability, seed, location)
    sales, effects = observed(valuation), effects_with_stability(valuation)
    return network_of(valuation.streets, valuation.layout, options, sales, effects)
