"""A home's traits as the numbers that the field and the trees read."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from geoposs.data_schemas.sales import AREA, LOT, PLOT, TYPE
from geoposs.errors import InputError

# Gaps are filled from this many like homes, among a sample of the sales.
_DONORS, _SAMPLE = 25, 2_000
# A trait known for fewer sales than this says nothing of prices.
_FEWEST_KNOWN = 10
_MOST_KINDS = 1_000
# A trait that is known for a smaller share of a type's sales does not describe that type.
_MOSTLY_UNKNOWN = 0.05


@dataclass(frozen=True)
class Number:
    """A numeric trait, centred and scaled. Sizes and other skewed amounts go by their logarithm."""

    name: str
    column: str
    logarithmic: bool
    centre: float
    unit: float
    low: float
    high: float
    has_gaps: bool

    @classmethod
    def of(cls, values: pd.Series, column: str) -> "Number":
        is_size = column == "size"
        known = _numbers(values, is_size).dropna()
        low, high = known.quantile([0.001, 0.999], interpolation="nearest")
        logarithmic = bool(is_size or (low > 0 and known.clip(low, high).skew() > 1))
        scaled = np.log(known.clip(low, high)) if logarithmic else known.clip(low, high)
        unit = 1.0 if is_size else float(scaled.std()) or 1.0
        has_gaps = len(values) - len(known) >= _FEWEST_KNOWN
        centre = float(scaled.median())
        return cls(
            str(values.name), column, logarithmic, centre, unit, float(low), float(high), has_gaps
        )

    def encode(self, values: pd.Series) -> np.ndarray:
        numbers = _numbers(values, self.column == "size").to_numpy()
        # A larger home is worth more without end. Other traits count only as far as sales reach.
        if self.column != "size":
            numbers = numbers.clip(self.low, self.high)
        return ((np.log(numbers) if self.logarithmic else numbers) - self.centre) / self.unit

    def is_strange(self, values: pd.Series) -> np.ndarray:
        slack, numbers = 0.15 * (self.high - self.low), _numbers(values).to_numpy()
        if self.logarithmic:
            return (numbers < self.low / 1.5) | (numbers > self.high * 1.5)
        return (numbers < self.low - slack) | (numbers > self.high + slack)


@dataclass(frozen=True)
class Kind:
    """A categorical trait. Letter case and surrounding spaces are ignored.

    If many sales leave it empty, that is a kind of its own, known as empty text.
    """

    name: str
    column: str
    known: list[str]

    @classmethod
    def of(cls, values: pd.Series, column: str) -> "Kind":
        known = sorted(set(_labels(values.dropna().drop_duplicates())))
        if len(known) > min(_MOST_KINDS, max(20, len(values) // 2)):
            raise InputError(
                f"The trait '{values.name}' has {len(known):,} different values in {len(values):,} "
                "sales, so it looks like an identifier, or like numbers stored as text. "
                "Leave it out, group its values, or convert it with pandas.to_numeric."
            )
        empty = [""] * int(values.isna().sum() >= _FEWEST_KNOWN and "" not in known)
        return cls(str(values.name), column, known + empty)

    def encode(self, values: pd.Series) -> np.ndarray:
        position, distinct = pd.factorize(values)
        codes = pd.Index(self.known).get_indexer([*_labels(distinct), ""])[position]
        return np.where(codes < 0, np.nan, codes)

    def is_strange(self, values: pd.Series) -> np.ndarray:
        return values.notna().to_numpy() & np.isnan(self.encode(values))


@dataclass(frozen=True)
class Dwellings:
    """The traits that prices are adjusted for, and a `sample` of the sold homes, encoded."""

    traits: list[Number | Kind]
    sample: np.ndarray

    @classmethod
    def of(cls, sales: pd.DataFrame, traits: Sequence[str]) -> "Dwellings":
        """Use the area, the type and `traits`, as far as the sales know them and they vary.

        The size of building plots is their lot.
        """
        are_plots = TYPE in sales and LOT in traits and set(_labels(sales[TYPE].unique())) == {PLOT}
        size = LOT if are_plots else AREA
        found: list[Number | Kind] = []
        for name in dict.fromkeys([size, TYPE, *sorted(traits)]):
            if name not in sales:
                continue
            values = sales[name]
            is_number = name == size or (name != TYPE and values.dtype.kind in "iufbM")
            known = (_numbers(values, name == size) if is_number else values).dropna()
            if len(known) < _FEWEST_KNOWN or (known.nunique() < 2 and name != TYPE):
                continue
            if is_number:
                found.append(Number.of(values, "size" if name == size else f"number_{len(found)}"))
            else:
                found.append(Kind.of(values, f"kind_{len(found)}"))
        spread = np.linspace(0, len(sales) - 1, min(_SAMPLE, len(sales))).astype(int)
        unsampled = cls(found, np.empty((0, len(found))))
        encoded = unsampled.encode(sales)
        fullest = np.isnan(encoded).argmin(axis=0)  # so that every trait has a donor
        return replace(unsampled, sample=encoded[np.union1d(spread, fullest)])

    @property
    def names(self) -> list[str]:
        return [trait.name for trait in self.traits]

    @property
    def often_missing(self) -> np.ndarray:
        """The numbers that so many sales lack that the worth of a gap can be learned."""
        return np.array([isinstance(t, Number) and t.has_gaps for t in self.traits], bool)

    def encode(self, homes: pd.DataFrame) -> np.ndarray:
        """A column per trait, with NaN for what is missing or was never seen."""
        encoded = np.full((len(homes), len(self.traits)), np.nan)
        for position, trait in enumerate(self.traits):
            if trait.name in homes:
                encoded[:, position] = trait.encode(homes[trait.name])
        return encoded.round(9)

    def one(self, home: Mapping[str, Any]) -> pd.DataFrame:
        """The table of a single home."""
        return self.table(self.encode(pd.DataFrame([dict(home)], index=[0])))

    def table(self, encoded: np.ndarray) -> pd.DataFrame:
        """The field's columns: gaps filled, and marked where sales with gaps show their worth."""
        filled, columns = self._filled(encoded), {}
        for trait, values, given, marked in zip(
            self.traits, filled.T, encoded.T, self.often_missing, strict=True
        ):
            columns[trait.column] = values
            if marked:
                columns[f"gap_{trait.column}"] = np.isnan(given).astype(float)
        return pd.DataFrame(columns, index=pd.RangeIndex(len(encoded)))

    def strange(self, homes: pd.DataFrame) -> np.ndarray:
        """Why each home is unlike any that was sold, or empty text."""
        reason = np.full(len(homes), "", object)
        if not self.traits:
            return reason
        sold = self._points(self._filled(self.sample))
        tree = KDTree(sold)
        usual = np.quantile(tree.query(sold, [2])[0], 0.995)
        gap = tree.query(self._points(self._filled(self.encode(homes))))[0]
        reason[gap > max(2 * usual, 2.0)] = "no sold home has a like mix of traits"
        for trait in reversed(self.traits):
            if trait.name in homes:
                reason[trait.is_strange(homes[trait.name])] = f"{trait.name} unlike any sale's"
        return reason

    def typical(self, sales: pd.DataFrame, given: dict[str, Any]) -> dict[str, Any]:
        """Complete `given` with what is usual among the sold homes most like it."""
        if unknown := [name for name in given if name not in self.names]:
            raise InputError(
                f"Prices were not adjusted for {', '.join(map(repr, unknown))}. Describe the home "
                f"by {', '.join(self.names) or 'nothing'}, or value again with that in `traits`."
            )
        home = {name: value for name, value in given.items() if not pd.isna(value)}
        alike = of_type = sales.reindex(columns=self.names)
        # What was given narrows the sales first; then the type, the area and the rest in turn.
        for trait in sorted(self.traits, key=lambda t: (t.name not in home, t.name != TYPE)):
            known = alike[trait.name]
            # What homes of this type mostly lack is not borrowed from those of another.
            if trait.name not in home and of_type[trait.name].notna().mean() < _MOSTLY_UNKNOWN:
                continue
            known = known if known.notna().any() else of_type[trait.name]
            home.setdefault(trait.name, _usual(known, trait))
            wanted = trait.encode(pd.Series([home[trait.name]], name=trait.name))[0]
            if np.isnan(wanted):
                seen = ", ".join(trait.known[:12]) if isinstance(trait, Kind) else "numbers above 0"
                raise InputError(
                    f"No sale has the {trait.name} {home[trait.name]!r}. Give: {seen}."
                )
            is_size = trait.name == AREA and AREA in given
            if is_size and isinstance(trait, Number) and float(home[AREA]) > 1.5 * trait.high:
                raise InputError(
                    f"A home's area is in m², and {home[AREA]} is far more than the largest that "
                    f"were sold ({trait.high:,.0f}). Write any other unit out, as in '900 sq ft'."
                )
            if trait.name in (*given, TYPE, AREA):
                gap = np.nan_to_num(np.abs(trait.encode(alike[trait.name]) - wanted), nan=np.inf)
                nearest = gap.min() if isinstance(trait, Kind) else np.sort(gap)[len(gap) // 5]
                alike = alike[gap <= nearest]
            if trait.name == TYPE:
                of_type = of_type[trait.encode(of_type[TYPE]) == wanted]
        names = dict.fromkeys([*self.names, *home])
        return {name: _plain(home[name]) for name in names if name in home}

    def _filled(self, encoded: np.ndarray) -> np.ndarray:
        filled, gaps = encoded.copy(), np.isnan(encoded)
        incomplete = np.flatnonzero(gaps.any(axis=1))
        if not incomplete.size:
            return filled
        rough = np.where(np.isnan(self.sample), self._middle(self.sample[None]), self.sample)
        patterns, pattern = np.unique(gaps[incomplete], axis=0, return_inverse=True)
        for number, missing in enumerate(patterns):
            rows = incomplete[pattern.ravel() == number]
            homes = self._points(np.where(missing, 0, encoded[rows]))
            for position in np.flatnonzero(missing):
                donors = rough[~np.isnan(self.sample[:, position])]
                count = min(_DONORS, len(donors))
                if not missing.all():
                    tree = KDTree(self._points(np.where(missing, 0, donors)))
                    donors = donors[tree.query(homes, [*range(1, count + 1)])[1]]
                donors = donors.reshape(-1, *donors.shape[-2:])
                filled[rows, position] = self._middle(donors)[:, position]
        return filled

    def _middle(self, groups: np.ndarray) -> np.ndarray:
        """Per group of encoded homes, the mean of each number and the commonest of each kind."""
        from scipy.stats import mode

        middle = np.nanmean(groups, axis=1)
        for position, trait in enumerate(self.traits):
            if isinstance(trait, Kind):
                values = groups[:, :, position]
                policy = "omit" if np.isnan(values).any() else "propagate"
                middle[:, position] = mode(values, axis=1, nan_policy=policy).mode
        return middle

    def _points(self, filled: np.ndarray) -> np.ndarray:
        """Coordinates for finding like homes. Kinds lie on a circle, a golden angle apart."""
        axes = []
        for trait, values in zip(self.traits, filled.T, strict=True):
            if isinstance(trait, Kind):
                axes += [np.cos(2.4 * values) / 2, np.sin(2.4 * values) / 2]
            else:
                axes.append(values * (3 if trait.column == "size" else 1))
        return np.column_stack(axes)


def _numbers(values: pd.Series, is_size: bool = False) -> pd.Series:
    if values.dtype.kind == "M":
        values = values.dt.year + values.dt.dayofyear / 365
    try:
        numbers = pd.Series(pd.to_numeric(values).to_numpy(float, na_value=np.nan), values.index)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"The trait '{values.name}' must hold numbers ({error}). Correct it, or leave it empty."
        ) from error
    is_size |= values.name == AREA
    return numbers.where(np.isfinite(numbers) & ((numbers > 0) | (not is_size)))


def _labels(values: Sequence[Hashable] | pd.Series) -> list[str]:
    whole = (int(v) if isinstance(v, float) and v.is_integer() else v for v in values)
    return [str(value).strip().casefold() for value in whole]


def _usual(values: pd.Series, trait: Number | Kind) -> Any:
    if isinstance(trait, Kind):
        return values.dropna().astype(str).mode().iloc[0]
    middle = _numbers(values).quantile(0.5, interpolation="lower")
    return float(f"{middle:.2g}") if trait.column == "size" else middle


def _plain(value: Any) -> Any:
    value = value.item() if isinstance(value, np.generic) else value
    return int(value) if isinstance(value, float) and value.is_integer() else value
