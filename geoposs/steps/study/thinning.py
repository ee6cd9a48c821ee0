"""The sparsity study: thin the sales, train every method, and test on what all sales showed.

D is the set of segments with 10 or more pooled sales, and D' the same after thinning.
"""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd
from sklearn.utils.parallel import Parallel, delayed

from geoposs.errors import InputError
from geoposs.learning.encoding import Encoding
from geoposs.learning.regressor import street_regressor
from geoposs.possibility import estimate, sample_quantile
from geoposs.steps.fitting import feature_frame
from geoposs.steps.study.contenders import CONTENDERS, REFERENCE, Task
from geoposs.steps.study.learners import LEARNERS, under_the_same_loss
from geoposs.steps.study.outcome import ALL_SALES, Study
from geoposs.streets.blocks import block_folds, spatial_blocks
from geoposs.streets.layout import Layout
from geoposs.streets.pooling import samples_of
from geoposs.streets.samples import WELL_SAMPLED, Samples

log = logging.getLogger(__name__)

RATES = (0.5, 0.2, 0.1, 0.05)
SPLITS = ("random", "blocks")
MATCHED = "like the network"
_FEWEST_REFERENCES = 200
_BLOCK_FOLDS = 3
_RANDOM_TEST_SHARE = 0.2
# What every learner may choose from. A random split rewards trees that memorise the map.
_TUNING = {
    "blocks": {"max_depth": (2, 4), "early_stopping_rounds": 15},
    "random": {
        "max_depth": 7,
        "min_child_weight": 5.0,
        "n_estimators": 150,
        "validation_fraction": 0.1,
        "refit": False,
    },
}
# The paper's ratio divides by this one's error, so it must not be short of trees.
_REFERENCE_TUNING = {"max_depth": 10, "n_estimators": 500, "learning_rate": 0.1, "refit": True}


class _Cell(NamedTuple):
    split: str
    thinning: str
    seed: int
    fold: int


@dataclass(frozen=True)
class _Area:
    frame: pd.DataFrame
    xy: np.ndarray
    blocks: np.ndarray
    samples: Samples
    rates: dict[str, float | np.ndarray]
    learners_at: str

    def thinned(self, thinning: str, seed: int) -> Samples:
        return self.samples.thinned(self.rates[thinning], np.random.default_rng([seed, 1]))


def study(
    streets: gpd.GeoDataFrame,
    *,
    features: Sequence[str] | None = None,
    rates: Sequence[float] = RATES,
    splits: Sequence[str] = SPLITS,
    repeats: int = 3,
    block_size: float | None = None,
    seed: int = 0,
    n_jobs: int = -1,
) -> Study:
    """Find which method to trust on these streets as their sales thin out.

    Parameters
    ----------
    rates
        Shares of the sales to keep. The random split is also run on sales thinned until the
        well-sampled segments have counts like those of the whole network.
    splits
        ``"random"`` is the paper's 80/20 split of D, whose two sides share pooled sales.
        ``"blocks"`` holds out each third of the spatial blocks in turn, sharing none.
    repeats
        The number of seeds, from `seed` on. Each thins and splits anew.
    features, block_size
        As in `fit`.
    n_jobs
        The number of processes. By default there is one for each core.

    Examples
    --------
    >>> import geoposs
    >>> town = geoposs.simulate_town(size=400, sales=3000)
    >>> streets = town.streets.poss.measure(**town.layers, metrics=["landscape"])
    >>> streets = streets.poss.attach(town.sales)
    >>> found = streets.poss.study(rates=[0.2], splits=["random"], repeats=1, n_jobs=1)
    >>> list(found.learners().index)
    ['linear', 'random forest', 'neural network', 'XGBoost']
    """
    if not set(splits) <= set(_TUNING) or not splits or repeats < 1:
        raise InputError(
            f"splits takes 'random' and 'blocks', and repeats 1 or more; got {splits}."
        )
    if not rates or not all(0 < rate < 1 for rate in rates):
        raise InputError(f"rates are shares between 0 and 1, such as 0.2; got {list(rates)}.")
    layout = Layout(streets)
    xy, order = layout.centres, layout.order
    samples = samples_of(streets, layout).take(order)
    if (references := (samples.size >= WELL_SAMPLED).sum()) < _FEWEST_REFERENCES:
        raise InputError(
            f"The study needs {_FEWEST_REFERENCES} segments with {WELL_SAMPLED} or more pooled "
            f"sales to test on, and there are {references}. Add years, types or a wider area."
        )
    area = _Area(
        frame=feature_frame(streets, features).iloc[order],
        xy=xy[order],
        blocks=spatial_blocks(xy[order], samples.size > 0, block_size)[0],
        samples=samples,
        rates={ALL_SALES: 1.0}
        | {f"{100 * rate:g}%": rate for rate in rates}
        | {MATCHED: _rates_to_match_network(samples.size)},
        learners_at=f"{100 * min(rates, key=lambda rate: abs(rate - 0.2)):g}%",
    )
    segments = pd.DataFrame({"actual": sample_quantile(samples.pooled)})
    cells = list(_cells(area, splits, range(seed, seed + repeats)))
    jobs = Parallel(n_jobs, return_as="generator")(delayed(_contest)(area, cell) for cell in cells)
    predictions = []
    for done, found in enumerate(jobs, 1):
        log.info("Study: %d of %d rounds done", done, len(cells))
        predictions.append(found.join(segments))
    return Study(pd.concat(predictions), *_what_thinning_leaves(area, seed))


def _cells(area: _Area, splits: Sequence[str], seeds: range) -> Iterator[_Cell]:
    for split, thinning, seed in product(splits, area.rates, seeds):
        if split == "random":
            yield _Cell(split, thinning, seed, 0)
        elif thinning != MATCHED:
            yield from (_Cell(split, thinning, seed, fold) for fold in range(_BLOCK_FOLDS))


def _contest(area: _Area, cell: _Cell) -> pd.DataFrame:
    """Every method's predictions for one test set, a column each."""
    rng = np.random.default_rng([cell.seed, 2])
    in_d = area.samples.size >= WELL_SAMPLED
    shown = area.thinned(cell.thinning, cell.seed)
    if cell.split == "blocks":
        held_out = block_folds(area.blocks, area.samples.size > 0, _BLOCK_FOLDS, rng) == cell.fold
        shown, groups = shown.without(held_out), area.blocks
        train = shown.size > 0
    else:
        held_out = rng.random(len(in_d)) < _RANDOM_TEST_SHARE
        train, groups = in_d & ~held_out & (shown.size > 0), np.arange(len(in_d))
    test = in_d & held_out
    if len(np.unique(groups[train])) < 5:
        raise InputError(f"Thinning to {cell.thinning} leaves too few sales. Use higher rates.")

    encoding = Encoding.from_frame(area.frame)
    matrix = encoding.matrix(area.frame)
    regressor = street_regressor(train.sum(), n_jobs=1, random_state=cell.seed)
    settings = regressor.get_params() | _TUNING[cell.split]
    if (cell.split, cell.thinning) == ("random", ALL_SALES):
        settings |= _REFERENCE_TUNING
    task = Task(
        matrix=matrix[train],
        xy=area.xy[train],
        pooled=shown.pooled[train],
        own=shown.own[train],
        groups=groups[train],
        test_matrix=matrix[test],
        test_xy=area.xy[test],
        feature_types=encoding.feature_types,
        settings=settings,
    )
    names = [REFERENCE] if cell.thinning == ALL_SALES else CONTENDERS
    columns = {name: CONTENDERS[name](task).clip(1, shown.own.shape[1]) for name in names}
    if cell.thinning == area.learners_at:
        columns |= {name: under_the_same_loss(task, name) for name in LEARNERS}
    return pd.DataFrame(cell._asdict() | columns, index=np.flatnonzero(test))


def _rates_to_match_network(size: np.ndarray) -> np.ndarray:
    """Per segment, the share of sales that gives D the whole network's counts, rank for rank."""
    in_d = np.sort(size[size >= WELL_SAMPLED])
    rank = (np.searchsorted(in_d, size, "left") + np.searchsorted(in_d, size, "right")) / 2
    wanted = np.quantile(size[size > 0], rank / len(in_d))
    return np.minimum(wanted / np.maximum(size, WELL_SAMPLED), 1)[:, None]


def _what_thinning_leaves(area: _Area, seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Per thinning: how many sales D's segments keep, and how possible their median stays."""
    in_d = area.samples.size >= WELL_SAMPLED
    median = sample_quantile(area.samples.pooled[in_d]).astype(int)[:, None] - 1
    sizes, degrees = {}, {}
    for thinning in area.rates:
        counts = area.thinned(thinning, seed).pooled[in_d]
        sizes[thinning] = counts.sum(axis=1)
        for method in ("likelihood", "sign"):
            pi = estimate(counts, method=method)
            degrees[method, thinning] = np.take_along_axis(pi, median, 1).ravel()
    sizes["whole network"] = area.samples.size[area.samples.size > 0]
    bins = {"10 or more": (10, np.inf), "3 to 9": (3, 9), "fewer": (0, 2)}
    table = {
        name: {thinning: int(((low <= n) & (n <= high)).sum()) for thinning, n in sizes.items()}
        for name, (low, high) in bins.items()
    }
    return pd.DataFrame(table).rename_axis("sales kept"), pd.DataFrame(degrees)
