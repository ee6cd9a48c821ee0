"""What chance means for figures of pooled sales: the same sales, dealt out to other streets."""

from dataclasses import dataclass

import geopandas as gpd
import numpy as np
from scipy import sparse

from geoposs.possibility import sample_quantile
from geoposs.streets.columns import class_columns
from geoposs.streets.layout import Layout
from geoposs.streets.pooling import samples_of

_SHUFFLES = 199


@dataclass(frozen=True)
class SaleSigns:
    """Whether each sale is above or below what was expected, which is all that a median counts."""

    signs: np.ndarray
    segment: np.ndarray
    pooling: sparse.csr_array  # from sums by segment to the tested segments' pooled means
    weights: sparse.csr_array  # from those to their neighbours' mean

    @classmethod
    def of(
        cls,
        streets: gpd.GeoDataFrame,
        layout: Layout,
        column: str,
        rows: np.ndarray,
        neighbours: sparse.csr_array,
    ) -> "SaleSigns | None":
        """None unless `column` is made of pooled sales. `rows` are the tested segments."""
        witness = {"median": "n_sales", "residual": "predicted"}.get(column)
        if witness not in streets or not class_columns(streets, "own"):
            return None
        samples, order = samples_of(streets, layout), layout.order
        if column == "residual":
            expected = streets["predicted"].to_numpy(float)
        else:
            everything = sample_quantile(samples.own.sum(axis=0))
            expected = np.full(len(streets), everything)
        position, price_class = np.nonzero(samples.own[order])
        repeats = samples.own[order][position, price_class]
        segment = np.repeat(order[position], repeats)
        signs = np.nan_to_num(np.repeat(price_class + 1, repeats) - expected[segment]).clip(-1, 1)
        if not signs.size or not signs.std():
            return None
        pools = (samples.adjacency + sparse.eye_array(len(streets), format="csr"))[rows]
        pooling = (sparse.diags_array(1 / samples.size[rows].clip(1)) @ pools).tocsr()
        weights = (sparse.diags_array(1 / neighbours.sum(axis=1)) @ neighbours).tocsr()
        return cls(signs - signs.mean(), segment, pooling, weights)

    def lag_scores(self) -> np.ndarray:
        """Each neighbourhood's mean, in standard deviations of what shuffling would give."""
        lag = self.weights @ self.pooling
        variance = lag.power(2) @ self._sums(np.ones(len(self.signs))) * self.signs.var()
        return lag @ self._sums(self.signs) / np.sqrt(variance.clip(1e-12))

    def global_test(self, seed: int) -> dict[str, float]:
        rng = np.random.default_rng(seed)
        observed = self._morans_i(self.signs)
        chance = np.array([self._morans_i(rng.permutation(self.signs)) for _ in range(_SHUFFLES)])
        return {
            "sales_i": observed,
            "shuffled_i": float(chance.mean()),
            "shuffled_p": float((chance >= observed).sum() + 1) / (_SHUFFLES + 1),
        }

    def _morans_i(self, signs: np.ndarray) -> float:
        shares = self.pooling @ self._sums(signs)
        shares -= shares.mean()
        return float(shares @ (self.weights @ shares) / max(shares @ shares, 1e-300))

    def _sums(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.segment, values, self.pooling.shape[1])
