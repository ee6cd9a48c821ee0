"""What the single steps know of each place: its price class, and perhaps that class's money."""

from typing import Any

import numpy as np
import pandas as pd

from geoposs.streets.columns import class_columns, meaning_of
from geoposs.valuation.outputs.page.places import FEWEST_SALES, Places
from geoposs.valuation.outputs.page.reasons import reasons
from geoposs.valuation.result import Result

_MOST_REASONS = 6
_CLUSTERS = ("high among high", "high among low", "low among high", "low among low")


def class_figures(streets: pd.DataFrame, fewest: int) -> pd.DataFrame:
    """The best ``value`` that the steps so far give, with ``lower`` and ``upper`` if they can.

    Before the steps, a column called "value" is the user's own.
    """
    figures = pd.DataFrame(np.nan, streets.index, ["value", "lower", "upper"])
    if "predicted" in streets:
        suffix = "_money" if "value_money" in streets else ""
        names = [f"{name}{suffix}" for name in figures]
        names = names if set(names) <= set(streets) else ["predicted"]
        for name, column in zip(figures, names, strict=False):
            figures[name] = streets[column].to_numpy(float, na_value=np.nan)
    elif {"median", "n_sales"} <= set(streets):
        median = streets["median"].to_numpy(float, na_value=np.nan)
        figures["value"] = np.where(_pooled(streets) >= fewest, median, np.nan)
    return figures


def class_values(
    result: Result, places: Places, figures: pd.DataFrame, private: bool
) -> dict[str, Any]:
    """If `private`, nothing is shown of the sales of a segment that has only a few."""
    streets, value = result.streets, figures["value"].to_numpy()
    if "predicted" not in streets and "n_sales" not in streets:
        return {"unit": None, "homes": [{"value": places.means(value).astype(np.float32)}]}
    meaning, is_money = meaning_of(streets), {"predicted", "value_money"} <= set(streets)
    home: dict[str, Any] = {"words": meaning.money_type or "home", "type": meaning.money_type}
    means = np.exp(places.means(np.log(value))) if is_money else places.means(value)
    home["value"] = means.astype(np.float32)
    if figures["upper"].notna().any():
        # Classes do not tell how the errors of segments go together, so groups get no range.
        no_range = np.full(len(places.groups.labels), np.nan)
        for name in ("lower", "upper"):
            home[name] = places.shown(np.append(figures[name], no_range)).astype(np.float32)

    effects = _effects(result)
    if is_money:
        effects = effects * _log_price_per_class(streets)
    is_withheld = private & (_pooled(streets) < FEWEST_SALES)
    return {
        "unit": "money" if is_money else "class",
        "classes": len(class_columns(streets, "pi")) or (result.model and result.model.classes),
        "when": f"in {meaning.money_year}" if is_money and meaning.money_year else None,
        "level": meaning.level,
        "quantile": meaning.quantile,
        "perArea": meaning.per_area,
        "homes": [home],
        "reasons": reasons(streets, places, effects, monotone=False),
        "pooled": _distributions(streets, is_withheld),
        "clusters": _clusters(streets, is_withheld),
    }


def _pooled(streets: pd.DataFrame) -> np.ndarray:
    return streets.get("n_sales", pd.Series(0, streets.index)).to_numpy(int, na_value=0)


def _effects(result: Result) -> pd.DataFrame:
    """The SHAP values of the strongest metrics or, without a model, the stored main drivers."""
    streets, table = result.streets, result.shap
    if table is None and {"driver", "driver_effect"} <= set(streets):
        effect, driver = streets["driver_effect"].fillna(0).to_numpy(float), streets["driver"]
        names = driver.value_counts().index[:_MOST_REASONS]
        table = pd.DataFrame({name: effect * driver.isin([name]).to_numpy() for name in names})
    if table is None or table.empty:
        return pd.DataFrame()
    return table[table.abs().mean().nlargest(_MOST_REASONS).index]


def _log_price_per_class(streets: pd.DataFrame) -> float:
    known = streets[["value", "value_money"]].astype(float).dropna()
    if known["value"].nunique() < 2:
        return 0.0
    return np.polyfit(known["value"], np.log(known["value_money"]), 1)[0]


def _distributions(streets: pd.DataFrame, is_withheld: np.ndarray) -> dict[str, Any] | None:
    if not (names := class_columns(streets, "pi")) or "n_sales" not in streets:
        return None
    percent = np.rint(100 * streets[names].to_numpy(float, na_value=0))
    return {
        "sales": np.where(is_withheld, -1, _pooled(streets)).astype(np.int32),
        "degrees": np.where(is_withheld[:, None], 0, percent).astype(np.uint8),
    }


def _clusters(streets: pd.DataFrame, is_withheld: np.ndarray) -> np.ndarray | None:
    if not {"cluster", "cluster_p"} <= set(streets):
        return None
    found = pd.Index(_CLUSTERS).get_indexer(streets["cluster"].astype(object))
    return np.where((found < 0) | is_withheld, len(_CLUSTERS), found).astype(np.uint8)
