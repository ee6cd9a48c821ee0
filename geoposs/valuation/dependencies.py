"""A possibilistic network over a few binned metrics and the price class of the streets."""

import logging
import warnings
from collections.abc import Hashable, Sequence
from functools import cache

import geopandas as gpd
import numpy as np
import pandas as pd
from scipy.stats import rankdata

from geoposs.errors import GeopossWarning, InputError, LimitError, warn
from geoposs.graphs import GreedyParents, ImpreciseTable, Network, learn
from geoposs.graphs.data.cells import read_column
from geoposs.graphs.limits import check_at_least, not_found
from geoposs.graphs.search.measures import MEASURES
from geoposs.metrics import FAMILIES
from geoposs.possibility.measures import as_distributions
from geoposs.streets.pooling import class_table

PRICE = "price"
BIN_NAMES = {
    2: ["low", "high"],
    3: ["low", "middle", "high"],
    4: ["very low", "low", "high", "very high"],
    5: ["very low", "low", "middle", "high", "very high"],
}
DEFAULT_COLUMNS = 4  # at most
LEAST_EXPLAINED = 0.02  # the share of the price's variance that a default column must add
STREETS_PER_COMBINATION = 5  # with fewer, single streets set the maxima
MAX_CATEGORIES = 50
SHIFTS = 99


def dependencies(
    streets: gpd.GeoDataFrame,
    columns: Sequence[str] | None = None,
    *,
    bins: int = 3,
    max_parents: int = 3,
    margin: float = 1.5,
    seed: int = 0,
) -> Network:
    """Learn which of a few columns go with the price, and with each other.

    Each street enters with the nested sets (alpha-cuts) of its distribution over the price,
    so a street with few sales allows several classes, and one with none allows all. Parents are
    chosen greedily by specificity gain, with the price last. An edge stays only if its parent
    tells clearly more than when moved to other parts of the town. Edges show association; their
    direction is just the order of the columns.

    Parameters
    ----------
    streets
        Segments that have been through `attach`.
    columns
        Numbers are cut into bins with equally many streets; other columns keep their values.
        By default, up to four metrics that together follow the price best.
    bins
        From 2 to 5, for the price and the numbers. Three are named low, middle and high.
    max_parents
        The most edges that may lead to one attribute.
    margin
        How many times more a parent must tell than at its best after being moved. Moving breaks
        up some of a column's patches, so 1 lets chance edges through; 0 keeps every edge.

    Returns
    -------
    A `geoposs.graphs.Network` over the columns and ``"price"``. Its degrees are shares of the
    streets, so compare them within one answer:
    ``network.query("price", {"fabric_height": "low"})``.
    """
    if bins not in BIN_NAMES:
        raise InputError(f"bins must be 2, 3, 4 or 5, but is {bins!r}.")
    check_at_least("max_parents", max_parents, 1)
    check_at_least("margin", margin, 0)
    pi = as_distributions(class_table(streets, "pi"))
    priced = pi.min(axis=1) < 1
    if not priced.any():
        raise InputError("No street has a sale, so the price is unknown everywhere. Attach sales.")
    logging.getLogger(__name__).info("Learning dependencies")
    names = _default_columns(streets, pi, priced) if columns is None else _checked(streets, columns)
    order = _along_a_curve(streets)
    binned = pd.DataFrame({name: _binned(streets[name], bins).array[order] for name in names})
    _check_sparsity(binned, int(priced.sum()))
    network = _network(binned, _price_cuts(pi[order], bins), max_parents, margin, seed)
    if not any(PRICE in edge for edge in network.edges):
        warn(
            "No column goes with the price clearly more than chance would, so evidence will not "
            "favour any price. Try other columns, or a lower margin to keep weaker edges."
        )
    return network


def _checked(streets: gpd.GeoDataFrame, columns: Sequence[str]) -> list[str]:
    names = [columns] if isinstance(columns, str) else list(dict.fromkeys(columns))
    if not names or PRICE in names or streets.active_geometry_name in names:
        raise InputError(
            f"Name at least one column, but neither the geometry nor {PRICE!r}: the price "
            "enters by itself, from the pi_ columns."
        )
    for name in names:
        if name not in streets.columns:
            raise not_found("column", name, streets.columns)
    return names


def _default_columns(streets: gpd.GeoDataFrame, pi: np.ndarray, priced: np.ndarray) -> list[str]:
    """Choose by forward regression on ranks, which passes over a chosen metric's near copies."""
    prefixes = tuple(f"{family}_" for family in FAMILIES)
    metrics = [name for name in streets.select_dtypes("number") if str(name).startswith(prefixes)]
    values = streets[metrics].to_numpy(float, na_value=np.nan)[priced]
    ranks = rankdata(values, axis=0, nan_policy="omit")
    ranks = np.nan_to_num(ranks - (np.isfinite(ranks).sum(axis=0) + 1) / 2)
    if not ranks.any():
        raise InputError(
            "The streets have no metrics that vary. Call streets.poss.measure() first, "
            "or name some columns."
        )
    centres = pi[priced] @ np.arange(pi.shape[1]) / pi[priced].sum(axis=1)
    price = centres - centres.mean()
    chosen: list[str] = []
    while len(chosen) < DEFAULT_COLUMNS:
        spread = (ranks**2).sum(axis=0)
        explained = np.where(spread > 1e-6, (price @ ranks) ** 2 / np.maximum(spread, 1e-6), -1)
        best = explained.argmax()
        if chosen and explained[best] <= LEAST_EXPLAINED * (price @ price):
            break
        chosen.append(metrics[best])
        ranks -= np.outer(ranks[:, best], ranks[:, best] @ ranks / spread[best])
    return chosen


def _along_a_curve(streets: gpd.GeoDataFrame) -> np.ndarray:
    """In this order, shifting a column moves it across town but keeps its patches together."""
    lines = streets.geometry
    if (unplaced := lines.isna() | lines.is_empty).any():
        raise InputError(f"{unplaced.sum():,} streets have no geometry. Drop those rows.")
    return np.lexsort([*lines.bounds.to_numpy().T, lines.hilbert_distance().to_numpy()])


def _binned(column: pd.Series, bins: int) -> pd.Series:
    """Equal values share a bin, so a column with many of them may get fewer bins."""
    if column.nunique() < 2:
        raise InputError(f"Column {column.name!r} is empty or constant. Leave it out.")
    if not pd.api.types.is_numeric_dtype(column) or pd.api.types.is_bool_dtype(column):
        if column.nunique() > MAX_CATEGORIES:
            raise LimitError(
                f"Column {column.name!r} has {column.nunique():,} different values; the limit is "
                f"{MAX_CATEGORIES}. Merge them into a few groups, or store numbers as numbers."
            )
        return column.astype("category")
    middle_ranks = (column.astype(float).rank() - 0.5) / column.count()
    codes, used = pd.factorize(np.floor(middle_ranks * bins), sort=True)
    return pd.Series(pd.Categorical.from_codes(codes, BIN_NAMES[len(used)]))


def _price_cuts(pi: np.ndarray, bins: int) -> pd.DataFrame:
    """List each street's alpha-cuts over the price bins, weighted by their range of alpha."""
    classes = pi.shape[1]
    if classes < bins:
        raise InputError(f"The streets have only {classes} price classes. Lower bins to match.")
    bin_of_class = (np.arange(classes) + 0.5) * bins // classes
    degrees = np.column_stack([pi[:, bin_of_class == k].max(axis=1) for k in range(bins)])
    levels = np.sort(degrees / degrees.max(axis=1, keepdims=True), axis=1)
    weights = np.diff(levels, prepend=0)
    street, level = np.nonzero(weights)
    members = degrees[street] >= np.sort(degrees, axis=1)[street, level, None]
    sets, codes = np.unique(members, axis=0, return_inverse=True)
    names = np.array(BIN_NAMES[bins])
    cells = [f"{{{', '.join(names[allowed])}}}" for allowed in sets]
    # The single bins come first, which puts the domain in order.
    price = pd.Categorical.from_codes(codes.ravel() + bins, [*BIN_NAMES[bins], *cells])
    return pd.DataFrame({PRICE: price, "weight": weights[street, level]}, index=street)


def _check_sparsity(binned: pd.DataFrame, priced: int) -> None:
    combinations = len(binned.dropna().drop_duplicates())
    if priced < STREETS_PER_COMBINATION * combinations:
        warn(
            f"The table is too sparse to show much: {priced:,} streets with sales fall into "
            f"{combinations:,} combinations of values, so single streets set the maxima and "
            "edges may be missed. Use fewer columns or fewer bins."
        )


def _network(
    binned: pd.DataFrame, cuts: pd.DataFrame, max_parents: int, margin: float, seed: int
) -> Network:
    """Specificity gain favours any further parent, so forbid chance edges until none is left."""
    cases = binned.iloc[cuts.index].assign(**{PRICE: cuts[PRICE].array})
    table = ImpreciseTable(cases, weights=cuts["weight"].to_numpy())
    shifts = (len(binned) * np.random.default_rng(seed).uniform(0.1, 0.9, SHIFTS)).astype(int)
    codes = {name: pd.factorize(binned[name], use_na_sentinel=False)[0] for name in binned}
    shares = {name: pd.get_dummies(binned[name]).to_numpy(float) for name in binned}
    shares[PRICE] = _price_shares(cuts)

    def lead_over_chance(child: str, parent: str, parents: Sequence[str]) -> float:
        others = [codes[other] for other in parents if other != parent]
        columns = (np.roll(codes[parent], shift) for shift in [0, *shifts])
        scores = [_information(shares[child], [*others, column]) for column in columns]
        found, *moved = np.array(scores) - _information(shares[child], others)
        return max(found, 0) / max(*moved, 1e-12)

    @cache
    def chance_parent(child: str, *parents: str) -> str | None:
        """Only the weakest goes, since it may be what hides the worth of another."""
        leads = {parent: lead_over_chance(child, parent, parents) for parent in parents}
        weak = [parent for parent in parents if leads[parent] < margin]
        return min(weak, key=leads.__getitem__, default=None)

    forbidden: list[tuple[Hashable, Hashable]] = []
    while True:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", GeopossWarning)  # sparsity has been reported
            search = GreedyParents(max_parents=max_parents)
            network = learn(table, search=search, forbidden=forbidden)
        families = [factor.attributes for factor in network.factors]
        chance = [(p, family[0]) for family in families if (p := chance_parent(*family))]
        if not chance:
            return network
        forbidden += chance


def _price_shares(cuts: pd.DataFrame) -> np.ndarray:
    """Share each cut's weight evenly among its bins, and add the cuts of each street."""
    members = read_column(PRICE, cuts[PRICE], None)
    allowed = members.members()[members.codes]
    shares = allowed * (cuts["weight"].to_numpy() / allowed.sum(axis=1))[:, None]
    return pd.DataFrame(shares).groupby(cuts.index).sum().to_numpy()


def _information(child: np.ndarray, parents: list[np.ndarray]) -> float:
    """Information gain counts every street, so it tells chance apart better than maxima do."""
    if not parents:
        return 0.0
    cell = np.ravel_multi_index(tuple(parents), [codes.max() + 1 for codes in parents])
    counts = np.array([np.bincount(cell, shares) for shares in child.T])
    return float(MEASURES["info_gain"].formula(counts))
