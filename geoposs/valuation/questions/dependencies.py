"""The network of a valuation's drivers, and of the metrics that act through them."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from geoposs.valuation.questions.refits import observed

if TYPE_CHECKING:
    from geoposs.graphs import Network
    from geoposs.valuation.valuation import Valuation


def dependencies(
    valuation: "Valuation",
    columns: Sequence[str] | None = None,
    *,
    bins: int = 3,
    cuts: Mapping[str, Sequence[float]] | None = None,
    max_parents: int = 5,
    margin: float = 1.5,
    stability: float = 0.8,
    seed: int = 0,
) -> "Network":
    """Show which metrics go with the price, and which others act through those.

    By default the price's edges come from the supported metrics of `drivers`. The options are
    those of ``streets.poss.dependencies``, which makes the same test on price classes.

    >>> linked = {metric for metric, other in valuation.dependencies().edges if other == "price"}
    >>> linked == set(valuation.drivers(by="metric").query("supported").index)
    True
    """
    from geoposs.steps.dependencies.network import Options, network_of

    options = Options(columns, bins, cuts or {}, max_parents, margin, stability, seed)
    sales = observed(valuation)
    return network_of(valuation.streets, valuation.layout, options, sales, valuation.effects)
