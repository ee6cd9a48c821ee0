"""A possibilistic network over a few binned columns and the price of the streets."""

import logging
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Literal

import geopandas as gpd
import networkx as nx
import numpy as np
import pandas as pd

from geoposs.errors import InputError, warn
from geoposs.graphs import ImpreciseTable, Network
from geoposs.graphs.data.bins import Bins
from geoposs.graphs.inference.notes import Notes
from geoposs.graphs.limits import check_at_least, not_found
from geoposs.market.effects.curves import Effects
from geoposs.metrics import FAMILIES, describe
from geoposs.possibility.measures import as_distributions
from geoposs.steps.dependencies import binning
from geoposs.steps.dependencies.binning import BIN_NAMES, PRICE
from geoposs.steps.dependencies.prices import PriceLinks, price_links, sales_of_classes
from geoposs.steps.dependencies.selection import Selection
from geoposs.steps.dependencies.stability import BOOTSTRAPS, Bootstrap
from geoposs.streets.blocks import spatial_blocks
from geoposs.streets.columns import class_table
from geoposs.streets.layout import Layout

DEFAULT_THEMES = 6  # with more, few streets share a combination of bins
STREETS_PER_COMBINATION = 5  # with fewer, single streets set the maxima
MOST_RELATIVES = 2
# A street on which a column is unknown counts for all its bins, which evens out every answer.
LEAST_KNOWN = 0.5
#: What a network says of itself, for each value of `location`.
DESCRIPTIONS = {
    "removed": "With location taken out",
    "kept": "The city as it is, with location left in",
}


@dataclass(frozen=True)
class Options:
    """Those of `dependencies`."""

    columns: Sequence[str] | None
    bins: int
    cuts: Mapping[str, Sequence[float]]
    max_parents: int
    margin: float
    stability: float
    seed: int
    location: str | None


def dependencies(
    streets: gpd.GeoDataFrame,
    columns: Sequence[str] | None = None,
    *,
    location: Literal["removed", "kept"] | None = None,
    bins: int = 3,
    cuts: Mapping[str, Sequence[float]] | None = None,
    max_parents: int = 5,
    margin: float = 1.5,
    stability: float = 0.8,
    seed: int = 0,
) -> Network:
    """Learn which themes or columns go with the price, and which act through those.

    An edge is kept only if it holds in most resamplings of the town. It shows association, and
    not its cause. The network's ``description`` says whether location was taken out.

    Parameters
    ----------
    streets
        Segments that have been through `attach`, or the streets of a valuation. If they have
        ``value_money``, the edges of the price's bins are in money.
    columns
        Columns, or themes such as ``"greenery"``. A theme enters as one of its metrics, under
        that metric's name. By default, the metrics that are linked to the price, and some that
        act through those or else follow the price most closely.
    location
        With ``"removed"``, location is taken out of the price, numbers are linked to it by the test
        that `Valuation.drivers` makes, and other edges must also hold between neighbours. With
        ``"kept"``, the network shows the city as it is. By default location is removed, unless
        that leaves the price without an edge and the city as it is gives it one.
    bins
        From 2 to 5, for the price and for numbers, which are cut into bins of equally many
        streets. Three are named low, middle and high. Other columns keep their values.
    cuts
        Where to cut some columns instead, as in ``{"landscape_green_distance": [200]}``.
    max_parents
        The most edges that may lead to one attribute.
    margin
        How many times more a column must tell than it does at its best after being moved to
        other parts of the town or, with location kept, than any column does once the town is
        shuffled. With 0, it need only help to guess the other in unseen blocks, and location is by
        default kept.
    stability
        The share of the bootstraps in which such an edge must hold.
    seed
        Of the bootstraps.

    Returns
    -------
    A `geoposs.graphs.Network` over the columns and ``"price"``. Its degrees are shares of the
    streets, so compare them within one answer.

    Examples
    --------
    >>> import geoposs
    >>> town, park = geoposs.simulate_town(size=1000), "landscape_green_distance"
    >>> streets = town.streets.poss.measure(**town.layers, metrics=[park]).poss.attach(town.sales)
    >>> network = streets.poss.dependencies([park], cuts={park: [50]})
    >>> network.edges
    [('landscape_green_distance', 'price')]
    >>> network.query("price", {park: "within 50 m"}).idxmax()
    'high'
    """
    options = Options(columns, bins, cuts or {}, max_parents, margin, stability, seed, location)
    return network_of(streets, Layout(streets), options)


def network_of(
    streets: gpd.GeoDataFrame,
    layout: Layout,
    options: Options,
    sales: pd.DataFrame | None = None,
    effects: Effects | None = None,
) -> Network:
    """A valuation gives its `sales`, as `Sample` takes them, and the `effects` that it found."""
    _check_options(options)
    views = [options.location] if options.location else list(DESCRIPTIONS)[not options.margin :]
    found = []
    for view in views:
        found.append(_learned(streets, layout, replace(options, location=view), sales, effects))
        if is_linked := any(PRICE in edge for edge in found[-1][0].edges):
            break
    network, weaknesses = found[-1 if is_linked else 0]
    if not is_linked:
        others = " or location='kept'" * ("kept" not in views) or " or margin=0" * bool(
            options.margin
        )
        weaknesses.append(
            "No column goes with the price clearly more than chance would, so evidence will not "
            f"favour any price. Try other columns{others}."
        )
    elif len(found) > 1:
        weaknesses.append(
            "With location taken out, no column is firmly linked to the price, so this network "
            "shows the city as it is. Its edges may only reflect where things lie."
        )
    for each in weaknesses:
        warn(each)
    return network


def _learned(
    streets: gpd.GeoDataFrame,
    layout: Layout,
    options: Options,
    sales: pd.DataFrame | None,
    effects: Effects | None,
) -> tuple[Network, list[str]]:
    """The network for one `location`, and what its user should be warned of."""
    is_local = options.location == "removed"
    pi = as_distributions(class_table(streets, "pi"))
    priced = pi.min(axis=1) < 1
    if not priced.any():
        raise InputError("No street has a sale, so the price is unknown everywhere. Attach sales.")
    if (unplaced := streets.geometry.isna() | streets.geometry.is_empty).any():
        raise InputError(f"{unplaced.sum():,} streets have no geometry. Drop those rows.")
    effects = effects if options.columns is None else None
    themes = _themes(streets, options.columns, options.cuts, effects)
    logging.getLogger(__name__).info("Learning dependencies")

    facts = describe([name for theme in themes for name in theme])
    cut = {
        name: binning.binned(streets[name], options.bins, options.cuts.get(name), unit)
        for name, unit in facts["unit"].items()
    }
    frame = pd.DataFrame({name: cut[name][0] for name in sorted(cut, key=str)})
    order, blocks = _along_a_curve(layout.centres, frame, pi, priced)
    links, location = PriceLinks({}, {}, np.empty(0)), None
    if is_local:
        tested = pd.DataFrame(streets).filter(list(effects.curves if effects else frame))
        tested, rows = tested.select_dtypes(["number", "bool"]), layout.order
        if sales is None:
            own = class_table(streets, "own").astype(int)
            rows = np.lexsort([*own.T, *tested.astype(float).to_numpy().T, *layout.centres.T])
            sales = sales_of_classes(own[rows])
        tested = tested.iloc[rows].reset_index(drop=True)
        links = price_links(tested, layout.centres[rows], sales, effects)
        location = links.location[np.argsort(rows)]
    degrees, price_bins = binning.price_bins(streets, pi, options.bins, location)
    frame, degrees = frame.iloc[order], degrees[order]

    codes = {name: cells.cat.codes.to_numpy(int) for name, cells in frame.items()}
    limits = options.max_parents, options.margin, max(options.stability, 1 / BOOTSTRAPS)
    selection = Selection(codes, Bootstrap(blocks, options.seed), *limits, is_local)
    price = binning.price_shares(degrees)
    parents = _parents(selection, price, themes, links, list(tested) if is_local else [])
    names = _attributes(selection, price, themes, parents, links, options)
    edges = _edges(selection, names, parents, links)
    weaknesses = _weaknesses(frame[names], int(priced.sum()), edges)

    names.sort(key=lambda name: next(at for at, theme in enumerate(themes) if name in theme))
    network = Network.from_graph(_cases(frame[names], degrees), nx.DiGraph(list(edges)))
    scales: dict[Hashable, Bins] = {name: scale for name in names if (scale := cut[name][1])}
    labels: dict[Hashable, str] = {
        name: _label(facts.loc[name]) + "\n(unstable driver)" * (name in links.unstable)
        for name in names
    }
    scales[PRICE], labels[PRICE] = price_bins, "Price"
    network._notes = Notes(scales, labels, edges, DESCRIPTIONS[str(options.location)])
    return network, weaknesses


def _check_options(options: Options) -> None:
    if options.bins not in BIN_NAMES:
        raise InputError(f"bins must be 2, 3, 4 or 5, but is {options.bins!r}.")
    if options.location not in (None, *DESCRIPTIONS):
        raise InputError(f"location is 'removed' or 'kept'; got {options.location!r}.")
    check_at_least("max_parents", options.max_parents, 1)
    check_at_least("margin", options.margin, 0)
    if not 0 <= (stability := options.stability) <= 1:
        raise InputError(f"stability is a share from 0 to 1, such as 0.8; got {stability!r}.")


def _themes(
    streets: gpd.GeoDataFrame,
    columns: Sequence[str] | None,
    cuts: Mapping[str, object],
    effects: Effects | None,
) -> list[list[str]]:
    """List the columns that may stand for each attribute. One that the user cuts always does."""
    prefixes = tuple(f"{family}_" for family in FAMILIES)
    metrics = [name for name in streets.select_dtypes("number") if str(name).startswith(prefixes)]
    metrics = [name for name in effects.curves if name in streets] if effects else metrics
    themes: dict[str, list[str]] = {}
    for name, theme in describe(sorted(metrics))["theme"].items():
        if streets[name].replace([np.inf, -np.inf], np.nan).nunique() > 1:
            themes.setdefault(theme, []).append(name)
    if columns is None and not themes:
        raise InputError(
            "The streets have no metrics that vary. Call streets.poss.measure() first, "
            "or name some columns."
        )
    names = [columns] if isinstance(columns, str) else list(themes if columns is None else columns)
    if not names or PRICE in names or streets.active_geometry_name in names:
        raise InputError(
            f"Name at least one column, but neither the geometry nor {PRICE!r}: the price "
            "enters by itself, from the pi_ columns."
        )
    own = [name for name in names if columns is not None and name in streets.columns]
    chosen = []
    for name in dict.fromkeys(names):
        if name not in own and name not in themes:
            raise not_found("column or theme", name, [*themes, *streets.columns])
        members = [name] if name in own else [each for each in themes[name] if each not in own]
        chosen.append(members if effects else [each for each in members if each in cuts] or members)
    candidates = [name for members in chosen for name in members]
    for name in cuts.keys() - {*candidates}:
        raise not_found("column to cut", name, candidates)
    return [members for members in chosen if members]


def _along_a_curve(
    xy: np.ndarray, frame: pd.DataFrame, degrees: np.ndarray, priced: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Order the streets so that neighbours stay together, and give their blocks in that order."""
    curve = gpd.GeoSeries.from_xy(*xy.T).hilbert_distance()
    # Streets in one spot are told apart by what they hold, never by their row.
    order = np.lexsort([*degrees.T, pd.util.hash_pandas_object(frame, index=False), curve])
    return order, spatial_blocks(xy, priced)[0][order]


def _parents(
    selection: Selection,
    price: np.ndarray,
    themes: list[list[str]],
    links: PriceLinks,
    tested: list[str],
) -> dict[str, float]:
    """The price's parents, with their stability. Columns that were not `tested` are tried now."""
    others = [theme for theme in sorted(themes, key=str) if not set(theme) & set(tested)]
    found = links.drivers | selection.parents(price, others)
    return dict(list(found.items())[: selection.max_parents])


def _attributes(
    selection: Selection,
    price: np.ndarray,
    themes: list[list[str]],
    parents: dict[str, float],
    links: PriceLinks,
    options: Options,
) -> list[str]:
    """The price's parents, and a column for each other theme (or for a few), by their strength."""
    codes, cuts = selection.codes, options.cuts
    telling = {name: selection.link(price, name).strength().information for name in codes}
    is_sparse = {name: np.mean(codes[name] >= 0) < LEAST_KNOWN for name in codes}
    through = {name for name, driver in links.relatives.items() if driver in parents}
    # An unstable driver is shown too, though it has no edge to the price.
    named = {*cuts, *links.unstable}

    def rank(name: str) -> tuple:
        return name not in named, is_sparse[name], name not in through, -telling[name], str(name)

    others = [min(theme, key=rank) for theme in themes if not set(theme) & set(parents)]
    others = sorted({*others, *named} - set(parents), key=rank)
    if options.columns is None:
        others = [name for name in others if name in named or not is_sparse[name]]
        wanted = len(named - set(parents)) + min(len(through & set(others)), MOST_RELATIVES)
        others = others[: max(DEFAULT_THEMES - len(parents), wanted)]
    return [*parents, *others]


def _edges(
    selection: Selection, names: list[str], parents: dict[str, float], links: PriceLinks
) -> dict[tuple[Hashable, Hashable], float]:
    """Edges run from the weaker column to the stronger, and so on toward the price."""
    edges: dict[tuple[Hashable, Hashable], float] = {}
    for place, child in enumerate(names):
        codes, weaker = selection.codes[child], names[place + 1 :]
        shares = (codes[:, None] == np.arange(codes.max() + 1)) * 1.0
        found = {
            name: selection.stability(shares, name)
            for name in weaker
            if links.relatives.get(name) == child
        }
        found = {name: share for name, share in found.items() if share >= selection.least}
        found |= selection.parents(shares, [[name] for name in weaker if name not in found])
        edges |= {(name, child): found[name] for name in list(found)[: selection.max_parents]}
    return edges | {(parent, PRICE): share for parent, share in parents.items()}


def _cases(frame: pd.DataFrame, degrees: np.ndarray) -> ImpreciseTable:
    """A street enters once for each of its nested sets of price bins."""
    street, members, weights = binning.alpha_cuts(degrees)
    names = BIN_NAMES[degrees.shape[1]]
    sets, codes = np.unique(members, axis=0, return_inverse=True)
    cells = [f"{{{', '.join(compress(names, allowed))}}}" for allowed in sets]
    cases = frame.iloc[street].assign(**{PRICE: pd.Categorical.from_codes(codes.ravel(), cells)})
    return ImpreciseTable(cases, weights=weights, domains={PRICE: names})


def _label(facts: pd.Series) -> str:
    theme, label = str(facts["theme"]), facts["label"]
    is_plain = theme.casefold() in (str(facts.name).casefold(), label.casefold())
    return label if is_plain else f"{theme.capitalize()}:\n{label}"


def _weaknesses(
    frame: pd.DataFrame, priced: int, edges: Mapping[tuple[Hashable, Hashable], float]
) -> list[str]:
    found = [
        f"{name} is known on only {known:.0%} of the streets. The others count for all its "
        "bins, which evens out the answers. Ask again of the streets that have it."
        for name, known in frame.notna().mean().items()
        if known < LEAST_KNOWN
    ]
    # Only a column and its parents share a table.
    families = [
        [each for each in frame if each == child or (each, child) in edges]
        for child in (*frame, PRICE)
    ]
    combinations = max(len(frame[each].dropna().drop_duplicates()) for each in families if each)
    if priced < STREETS_PER_COMBINATION * combinations:
        found.append(
            f"The table is too sparse to show much: {priced:,} streets with sales fall into "
            f"{combinations:,} combinations of values, so single streets set the answers. "
            "Use fewer columns or fewer bins."
        )
    return found
