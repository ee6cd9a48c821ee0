"""Kinds of street: segments grouped by their form, and by that of their surroundings."""

from collections.abc import Sequence

import geopandas as gpd
import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import ndtri

from geoposs.errors import InputError
from geoposs.metrics.engine.measuring import measure
from geoposs.metrics.registry import catalogue, describe
from geoposs.streets.layout import Layout, layout_for

MOST_KINDS = 12
#: The last row of the profiles.
ALL = "all"
_FORM = ("street layout", "street width", "building height", "density", "building form")
# The surroundings reach this many segments away, and count this much beside the segment itself.
_STEPS, _SURROUNDINGS = 3, 1.5
_MOST_FITTED = 20_000
# What a low and a high value mean, for the metrics that a reader can picture.
_WORDS = {
    "fabric_height": ("low-rise", "tall"),
    "fabric_open_space": ("narrow", "wide"),
    "fabric_coverage": ("sparse", "dense"),
    "fabric_contiguity": ("detached", "attached"),
    "fabric_footprint": ("small buildings", "big buildings"),
    "fabric_windingness": ("straight", "winding"),
    "fabric_length": ("short", "long"),
    "fabric_dead_ends": ("connected", "dead ends"),
    "network_meshedness": ("branching", "gridded"),
    "network_junction_density": ("coarse mesh", "fine mesh"),
}
_LEAST_NOTED, _MOST_NOTED = 0.3, 3


def types(
    streets: gpd.GeoDataFrame,
    count: int = 8,
    *,
    columns: Sequence[str] | None = None,
    seed: int = 0,
    layout: Layout | None = None,
) -> gpd.GeoDataFrame:
    """Group the segments into `count` kinds, by their form and that of their surroundings.

    ``kind`` numbers them from the most built-up down, and names what sets each apart.
    ``description`` gives its median measures beside the city's. Prices play no part. The answer
    can be given to `profiles`, `Valuation.plot`, `summarise` and ``drivers(among=...)``.

    Parameters
    ----------
    count
        The number of kinds, from 2 to 12.
    columns
        The numeric columns to group by. By default they are the metrics of layout, width, height,
        density and building form. Streets without any are measured first, from their lines.
    seed
        Of the starts of k-means.
    layout
        The streets' `Layout`, if you have made it already.

    Examples
    --------
    >>> import geoposs
    >>> town = geoposs.simulate_town(size=300)
    >>> kinds = town.streets.poss.measure(buildings=town.buildings).poss.types(count=3)
    >>> list(kinds), kinds["kind"].nunique()
    (['kind', 'description', 'geometry'], 3)
    """
    from sklearn.cluster import KMeans

    if not (isinstance(count, int | np.integer) and 2 <= count <= MOST_KINDS):
        raise InputError(f"count is a whole number from 2 to {MOST_KINDS}; got {count!r}.")
    layout = layout_for(streets, layout)
    form = _form(streets, columns).iloc[layout.order]
    scores = ndtri((form.rank() - 0.5) / form.count())
    scores = (scores - scores.mean()) / scores.std()
    points = _points(scores, layout.adjacency[layout.order][:, layout.order])
    fitted = points[:: 1 + len(points) // _MOST_FITTED]
    if len(np.unique(fitted, axis=0)) < count:
        raise InputError(f"Fewer than {count} of these segments differ in form. Lower count.")
    group = KMeans(count, n_init=10, random_state=seed).fit(fitted).predict(points)

    means = scores.groupby(group).mean()
    built = means.filter(["fabric_coverage", "fabric_height", "network_meshedness"])
    ranked = built.fillna(-9).sum(axis=1).sort_values(ascending=False, kind="stable").index
    names = [f"{at + 1}. {_name(means.loc[each])}" for at, each in enumerate(ranked)]
    texts = np.array([_description(form[group == each], form, means.loc[each]) for each in ranked])
    codes = ranked.get_indexer(group)[np.argsort(layout.order)]
    found = {"kind": pd.Categorical.from_codes(codes, names), "description": texts[codes]}
    answer = gpd.GeoDataFrame(found, streets.index, geometry=streets.geometry.array)
    answer.attrs = {"question": "types", "columns": _plainest(list(form))}
    return answer


def profiles(
    streets: gpd.GeoDataFrame,
    kinds: pd.DataFrame | pd.Series,
    columns: Sequence[str] | None = None,
) -> pd.DataFrame:
    """Give each kind of street's number of ``segments``, and the median of each of its measures.

    The last row, "all", is the whole city. ``attrs["percentiles"]`` has the rank of each median
    among all the segments, by which `plot_profiles` and `Valuation.plot` colour the table.

    Parameters
    ----------
    kinds
        An answer of `types`, or any Series of groups on the streets' index.
    columns
        The numeric columns to describe them by. By default they are those that the kinds were
        found from, or only such of those as a reader can picture.

    Examples
    --------
    >>> import geoposs
    >>> town = geoposs.simulate_town(size=300)
    >>> streets = town.streets.poss.measure(buildings=town.buildings)
    >>> table = streets.poss.profiles(streets.poss.types(3), ["fabric_height"])
    >>> list(table), table.index[-1]
    (['segments', 'fabric_height'], 'all')
    """
    kind = kinds.get("kind") if isinstance(kinds, pd.DataFrame) else kinds
    if not (isinstance(kind, pd.Series) and kind.index.equals(streets.index)):
        raise InputError("kinds is an answer of streets.poss.types(), or a Series on their index.")
    noted = kinds.attrs.get("columns", ())
    if columns is None and noted and set(noted) <= set(streets):
        columns = noted
    form = _form(streets, columns)
    asked = [columns] if isinstance(columns, str) else columns
    form = form.filter(_plainest(list(form)) if asked is None else dict.fromkeys(asked))
    groups = form.groupby(kind.reset_index(drop=True), observed=True)
    medians = pd.concat([groups.median().rename(index=str), form.median().to_frame(ALL).T])
    medians = medians.rename_axis("kind")
    percentiles = {
        name: {label: _percentile(form[name], each) for label, each in cells.items()}
        for name, cells in medians.items()
    }
    medians.insert(0, "segments", [*groups.size(), len(form)])
    medians.attrs = {"question": "profiles", "percentiles": percentiles}
    return medians


def _percentile(values: pd.Series, figure: float) -> float:
    """Ties count half, so the city's median is near 50 even where most segments share it."""
    if np.isnan(figure):
        return np.nan
    return float(50 * ((values < figure).sum() + (values <= figure).sum()) / values.count())


def _plainest(names: list[str]) -> list[str]:
    """Those that a reader can picture, in a fixed order, or else all."""
    plain = [name for name in _WORDS if name in names]
    return plain if len(plain) > 1 else names


def _form(streets: gpd.GeoDataFrame, columns: Sequence[str] | None) -> pd.DataFrame:
    def of_form(frame: pd.DataFrame) -> list[str]:
        themes = describe(frame.select_dtypes("number").columns)["theme"]
        return list(themes.index[themes.isin(_FORM)])

    if columns is None:
        if not of_form(streets):
            of_lines = catalogue().query("theme == 'street layout' and input == 'streets'")
            streets = measure(streets[[streets.geometry.name]], metrics=list(of_lines.index))
        columns = of_form(streets)
    names = sorted({columns} if isinstance(columns, str) else set(columns), key=str)
    if wrong := [name for name in names if name not in streets.select_dtypes(["number", "bool"])]:
        raise InputError(f"The streets have no numeric column {wrong[0]!r}. Name those they have.")
    form = pd.DataFrame(streets[names]).astype(float).replace([np.inf, -np.inf], np.nan).round(6)
    if not (varies := form.nunique() > 1).any():
        raise InputError("The segments do not differ in form, so they are all of one kind.")
    return form.loc[:, varies].reset_index(drop=True)


def _points(scores: pd.DataFrame, adjacency: sparse.csr_array) -> np.ndarray:
    """Each segment's scores beside the mean of its surroundings, with all themes weighing alike."""
    known = scores.notna().to_numpy()
    total, weight = np.where(known, scores, 0), known.astype(float)
    step = adjacency + sparse.eye_array(len(scores))
    step = sparse.diags_array(1 / step.sum(axis=1)) @ step
    for _ in range(_STEPS):
        total, weight = step @ total, step @ weight
    around = total / weight.clip(1e-12)
    themes = describe(list(scores))["theme"]
    share = np.tile(themes.map(themes.value_counts()).to_numpy(float) ** -0.5, 2)
    return (np.hstack([np.where(known, scores, around), _SURROUNDINGS * around]) * share).round(6)


def _telling(means: pd.Series) -> pd.Series:
    """The scores that a reader can picture, or else all, with the most unusual first."""
    return means[_plainest(list(means.dropna().index))].sort_values(key=abs, ascending=False)


def _name(means: pd.Series) -> str:
    def words(name: str, score: float) -> str:
        label = describe([name])["label"].iloc[0].lower()
        return _WORDS.get(name, (f"low {label}", f"high {label}"))[int(score > 0)]

    noted = _telling(means).loc[lambda scores: scores.abs() >= _LEAST_NOTED].head(_MOST_NOTED)
    text = ", ".join(words(*each) for each in noted.items()) or "like the city as a whole"
    return text[:1].upper() + text[1:]


def _description(own: pd.DataFrame, city: pd.DataFrame, means: pd.Series) -> str:
    def amount(value: float, unit: str) -> str:
        if unit == "share":
            return f"{value:.0%}"
        return f"{float(f'{value:.2g}'):,g}" + f" {unit}" * (unit not in ("", "ratio"))

    parts = []
    for name, label, unit in describe(_telling(means).index)[["label", "unit"]].itertuples():
        here, usual = (amount(each[name].median(), unit) for each in (own, city))
        parts += [f"{label.lower()} {here} (in the city, {usual})"] * (here != usual)
    medians = "; ".join(parts[:4]) or "those of the city"
    return f"{len(own) / len(city):.0%} of the segments. Their medians: {medians}."
