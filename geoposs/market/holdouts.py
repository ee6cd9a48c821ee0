"""Ways to hide sales that mirror what users ask: about other streets, and about later months."""

import numpy as np
import pandas as pd

from geoposs.market.field.fitting import Holdout
from geoposs.market.ground import Ground
from geoposs.streets.blocks import spatial_blocks

FOLDS = 5
_FEWEST_LATER = 20
# A share that lies within this many of its errors of zero is not used.
_CLEARLY = 3.0


def hidden_streets(ground: Ground, segment: np.ndarray, rng: np.random.Generator) -> Holdout:
    """Hide the sales of some whole blocks, and of many single segments."""
    has_sales = np.bincount(segment, minlength=len(ground)) > 0
    block = spatial_blocks(ground.middle, has_sales)[0]
    hidden = (rng.random(block.max() + 1) < 0.1)[block] | (rng.random(len(block)) < 0.25)
    return Holdout(hidden[segment], with_variance=True)


def later_sales(sales: pd.DataFrame) -> np.ndarray:
    """Mark the last year's sales, but at least a tenth of all, and at most three tenths."""
    time = sales.get("time", pd.Series(0.0, sales.index))
    later = (time > np.clip(-1, *time.quantile([0.7, 0.9], interpolation="lower"))).to_numpy()
    return later & (later.sum() >= _FEWEST_LATER)


def earned(share: float, error: float) -> float:
    """The share, shrunk without a jump to nothing as it nears chance (Breiman's garrote)."""
    return share - (_CLEARLY * error) ** 2 / share if share > _CLEARLY * error else 0.0
