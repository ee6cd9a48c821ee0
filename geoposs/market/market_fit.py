"""Fitting a market in two stages, with the model of the streets' metrics in between."""

import logging
import math
from collections.abc import Callable, Collection, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from geoposs.market.calibration import HomeErrors, StreetErrors
from geoposs.market.corrections import fit_corrections
from geoposs.market.dwellings import Dwellings
from geoposs.market.field.fitting import Fitting, Holdout
from geoposs.market.field.patches import Field
from geoposs.market.field.sets import at_rows
from geoposs.market.field.solving import Settled, Variances
from geoposs.market.field.terms import ROLES
from geoposs.market.ground import Ground
from geoposs.market.holdouts import FOLDS, earned, hidden_streets, later_sales
from geoposs.market.market import Estimator, Market, sale_variance
from geoposs.market.premises import Premises
from geoposs.market.ranges import narrowed, with_doubt, with_open_prices
from geoposs.market.repeats import dwelling_keys, random_keys
from geoposs.market.trees import features
from geoposs.market.vagueness import doors, own_variance, with_unplaced

log = logging.getLogger(__name__)

# With fewer sales at addresses that sold more than once, an address cannot be told from noise.
_FEWEST_REPEATS = 30
# A market this large learns its variances in fewer rounds. A term for each dwelling would nearly
# double its time, so it gets one only if this share of its sales are of a dwelling sold before.
_LARGE, _MANY_RESALES = 20_000, 0.2
_MOST_OF_AN_ADDRESS = 30
_OF_THE_PRICE = {"price", "price_low", "price_high"}
# A calm past is no promise: a market is allowed to move at least this much in a year.
_LEAST_VOLATILITY = 0.04


class MarketFit:
    """The first stage: a field without the metrics, which is enough to adjust prices.

    `spots`, `homes`, `time` and `price` have a row per sale, in an order that does not depend on
    the input's. `time` is in years up to 0, the latest sale. `without` is for ablations.
    Copies of one deal, which have one `original`, count once. A `weight` under 1 adds noise. An
    `earlier` market of nearly the same sales lends its variances and its streets' calibration.
    """

    def __init__(
        self,
        ground: Ground,
        spots: pd.DataFrame,
        homes: pd.DataFrame,
        latest: pd.Timestamp | None,
        time: np.ndarray,
        price: np.ndarray,
        original: np.ndarray,
        weight: np.ndarray,
        traits: Sequence[str],
        seed: int,
        without: Collection[str] = (),
        client: Any = None,
        earlier: Market | None = None,
    ) -> None:
        self.ground, self._seed, self._without = ground, seed, without
        self._latest, self._earlier = latest, earlier
        place = doors(spots, sold=True).round(1) @ [1, 1j]
        described = homes[sorted(set(homes) - _OF_THE_PRICE)].assign(segment=spots["segment"])
        described_as = pd.util.hash_pandas_object(described, index=False).to_numpy()
        kept, self._original = np.unique(original, return_inverse=True)
        self._kept = kept
        spots, homes = (each.iloc[kept].reset_index(drop=True) for each in (spots, homes))
        time, price = time[kept], price[kept]
        self.dwellings = Dwellings.of(homes, traits)
        encoded, spread = narrowed(self.dwellings, homes)
        rows = pd.concat([spots, self.dwellings.table(encoded)], axis=1)
        self._span = float(-time.min())
        if self._span:
            rows["time"] = time
        day = np.rint(365.25 * time) + (0 if latest is None else latest.toordinal())
        rows["key"] = random_keys(pd.DataFrame({"home": described_as[kept], "day": day}))
        self._point, points = pd.factorize(place[kept])
        if "set" not in rows and len(rows) - len(points) < max(_FEWEST_REPEATS, len(rows) / 50):
            points = points[:0]
        else:
            rows["address"] = self._point
        if {"address", "size"} <= set(rows):
            dwelling = dwelling_keys(rows)
            fewest = _MANY_RESALES * len(rows) if len(rows) > _LARGE else _FEWEST_REPEATS
            if len(rows) - len(np.unique(dwelling)) >= fewest:
                rows["dwelling"] = dwelling
        self._addresses, self._rows = np.column_stack([points.real, points.imag]), rows

        self._level = float(np.log(np.median(price)))
        # Rounding keeps the currency's scale out of every later tie and threshold.
        self._observed = (np.log(price) - self._level).round(8)
        self._rows = rows = with_doubt(rows, spread, self._observed, homes, weight[kept])
        self._fitting = Fitting(
            ground,
            rows,
            Settled(**vars(earlier.variances)) if earlier else Variances({}, 0.12**2),
            seed,
            local=_telling(rows, self._observed),
            without=without,
            client=client,
        )
        self._observed = with_open_prices(self._fitting, rows, self._observed, homes, seed)
        rounds = [True] if len(rows) > _LARGE else [True, False, True]
        self._first = self._fitting.learn(self._observed, [r and self._robust for r in rounds])

    @property
    def _robust(self) -> bool:
        return "robustness" not in self._without

    @property
    def weights(self) -> np.ndarray:
        """Of all the sales. A copy has none."""
        return np.bincount(self._kept, self._fitting.weights, len(self._original))

    @property
    def variances(self) -> Variances:
        return self._fitting.variances

    def adjusted(self, table: pd.DataFrame) -> np.ndarray:
        """Each sale's price, had it been the home in `table`, sold there at the latest date."""
        same = {name: column.iloc[0] for name, column in table.items()}
        if self._span:
            same["time"] = 0.0
        shift = self._first.estimate(self._rows.assign(**same)) - self._first.estimate(self._rows)
        return np.exp(self._level + self._observed + shift)[self._original]

    def market(
        self,
        explained: np.ndarray,
        held_out: np.ndarray,
        proven: np.ndarray,
        premises: Premises | None = None,
        doubt: Callable[[int, np.random.Generator], np.ndarray] | None = None,
    ) -> Market:
        """The second stage, given the log price that the metrics suggest for each segment.

        `held_out` is the same from models that never saw the segment's block. It stands in for
        `explained` in every holdout, and decides how far to believe it beyond the `proven` effects.
        `doubt` gives so many draws of the error of those.
        """
        segment = self._rows["segment"].to_numpy()
        rounds = [False, self._robust, False]
        if len(segment) > _LARGE:
            rounds = [self._robust and not self._earlier]
        explained, held_out, proven = (
            each - each[segment].mean() for each in (explained, held_out, proven)
        )
        beyond, known = (at_rows(each, self._rows) for each in (held_out - proven, proven))
        worth = earned(*self._fitting.worth_of(beyond, self._observed - known))
        explained, offset = proven + worth * (explained - proven), known + worth * beyond

        log.info("Testing the market on held-out sales")
        rng = np.random.default_rng(self._seed)
        fold = (self._rows["key"].to_numpy() // 2**32 % FOLDS).astype(int)
        later = later_sales(self._rows)
        holdouts = [Holdout(fold == number, scattered=True) for number in range(FOLDS)]
        if not self._earlier:
            holdouts.append(hidden_streets(self.ground, segment, rng))
        if later.any():
            holdouts.append(Holdout(later, changes={"time": self._rows["time"][~later].max()}))
        field, found = self._fitting.finish(
            self._observed - at_rows(explained, self._rows),
            rounds=rounds,
            holdouts=holdouts,
            in_holdouts=self._observed - offset,
            doubt=doubt,
        )
        for estimates in found:
            estimates["place"] += offset[estimates.index]
        earlier = self._earlier
        street_errors = earlier.street_errors if earlier else self._street_errors(found[FOLDS])

        log.info("Learning how traits interact")
        within = features(self._rows, pd.concat(found[:FOLDS]).sort_index())
        forward = within[:0]
        if later.any():
            forward = features(self._rows[later].assign(**holdouts[-1].changes), found[-1])
        sales = self._rows[["key"]].assign(
            observed=self._observed, weight=self._fitting.weights, fold=fold, later=later
        )
        corrections, (held, error, is_later) = fit_corrections(
            within, forward, sales, premises, self._seed, self._without
        )
        bias = float(np.median(error[~is_later]))
        expected = np.sqrt(self._expected_variance(field, street_errors, held.index, is_later))
        held["sold_here"] = self._sold_here(held.index, fold, later, is_later)
        error = np.where(is_later, error, error - bias)
        fair = self._fair(held.index)
        home_errors = HomeErrors.of(
            held[fair], (error / expected)[fair], is_later[fair], self._seed
        )
        scale = expected * home_errors.factor(held)
        self.held_out = pd.DataFrame({"error": error, "scale": scale}, self._kept[held.index])
        volatility, trend = self._movement(field)
        return Market(
            ground=self.ground,
            dwellings=self.dwellings,
            addresses=self._addresses,
            sales_at_address=np.bincount(self._point)[: len(self._addresses)].astype(np.int32),
            latest=self._latest,
            span=self._span,
            variances=with_unplaced(self._fitting.variances, field, self._rows),
            estimator=Estimator(self._level + bias, explained, field, corrections),
            street_errors=street_errors,
            home_errors=home_errors,
            holdout=_summary(error[is_later] if later.any() else error, self._rows, later),
            volatility=volatility,
            trend=trend,
        )

    def _fair(self, rows: pd.Index) -> np.ndarray:
        """Mark a few sales of each address, so that no tower speaks for every home's range."""
        at_address = pd.Series(self._rows["key"].to_numpy()[rows]).groupby(self._point[rows])
        most = max(_MOST_OF_AN_ADDRESS, len(rows) / at_address.ngroups)
        return at_address.rank().to_numpy() <= most

    def _street_errors(self, found: pd.DataFrame) -> StreetErrors:
        error = self._observed[found.index] - found[list(ROLES)].sum(axis=1)
        hidden = found[["variance"]].assign(
            error=error - error.median(),
            segment=self._rows["segment"].to_numpy()[found.index],
            address=self._point[found.index],
        )
        return StreetErrors.of(hidden)

    def _expected_variance(
        self, field: Field, errors: StreetErrors, rows: pd.Index, is_later: np.ndarray
    ) -> np.ndarray:
        """As `Market.homes` would have it, had these sales not been among those fitted."""
        variances = self._fitting.variances
        sales = self._rows.iloc[rows]
        if self._span:
            sales = sales.assign(time=sales["time"].mask(is_later, 0.0))
        shared = field.variance(sales)
        own_part = np.minimum(shared / sale_variance(variances), 0.7)
        noise = sale_variance(variances) + own_variance(variances, sales)
        return errors.inflation * shared / (1 - own_part) + noise

    def _sold_here(
        self, rows: pd.Index, fold: np.ndarray, later: np.ndarray, is_later: np.ndarray
    ) -> np.ndarray:
        """How many sales at its address each held-out sale was estimated from."""
        if not len(self._addresses):
            return np.zeros(len(rows))
        point = self._point[rows]
        in_fold = np.bincount(self._point * FOLDS + fold)[point * FOLDS + fold[rows]]
        earlier = np.bincount(self._point, ~later)[point]
        return np.where(is_later, earlier, np.bincount(self._point)[point] - in_fold)

    def _movement(self, field: Field) -> tuple[float, float]:
        """The yearly volatility, and the steeper of the whole and the last year's trend."""
        if not self._span:
            return _LEAST_VOLATILITY, 0.0
        sample = self._rows[:: 1 + len(self._rows) // 500]
        mean = sparse.csr_array(np.full((1, len(sample)), 1 / len(sample)))
        first, last_year, now = (
            field.combined(sample.assign(time=time), mean)[0][0]
            for time in (-self._span, -min(self._span, 1), 0)
        )
        trend = max(abs(now - first) / max(self._span, 1), abs(now - last_year))
        walks = self._fitting.variances.terms
        volatility = math.sqrt(walks.get("month", 0) + walks.get("local drift", 0))
        return max(volatility, _LEAST_VOLATILITY), float(trend)


def _telling(sales: pd.DataFrame, observed: np.ndarray) -> list[str]:
    """The three traits at most that move prices enough for their local worth to be measurable."""
    if not (numbers := list(sales.filter(regex="^number_"))):
        return []
    design = sales.filter([*numbers, "size", "time"]).assign(constant=1.0).to_numpy()
    slopes = np.linalg.lstsq(design, observed)[0]
    strength = pd.Series(np.abs(slopes[: len(numbers)]), numbers) / np.std(
        observed - design @ slopes
    )
    return sorted(strength[strength > 0.15].nlargest(3).index)


def _summary(error: np.ndarray, sales: pd.DataFrame, later: np.ndarray) -> dict[str, float]:
    """How far off held-out sales were valued, as shares of their price."""
    half, most = np.quantile(np.abs(np.expm1(-error)), [0.5, 0.9])
    years = -float(sales["time"][~later].max()) if later.any() else 0.0
    return {"sales": len(error), "years": years, "half": float(half), "nine_in_ten": float(most)}
