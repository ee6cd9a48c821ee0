"""What the columns that nobody named say of the prices, and which of them would help as traits."""

from typing import Any

import numpy as np
import pandas as pd

from geoposs.sales.identifiers import is_called_an_id
from geoposs.sales.patterns.baseline import Baseline, Effects
from geoposs.sales.patterns.chasing import follows_the_sales
from geoposs.sales.patterns.kinds import Odd
from geoposs.sales.patterns.levels import Kind, basis_of, is_measure, levels_of
from geoposs.sales.patterns.traits import is_assessment, made_from_price, shared_by_neighbours

# A column matters if it passes this test, and explains this much with an effect of this size.
_RISK, _LEAST_SHARE, _LEAST_EFFECT = 1e-4, 0.005, 0.03
# A label, or a measure, on which neighbours agree more than this describes the place.
_OF_THE_PLACE = (0.75, 0.97)
_MOST_LISTED, _VALUES_SHOWN, _FEWEST_SHOWN = 8, 3, 5
_FOLDS, _MOST_KINDS = 5, 100


def that_matter(base: Baseline, table: pd.DataFrame) -> dict[str, Effects]:
    """The columns of `table` that tell neighbours' prices apart, with the strongest first."""
    found = {}
    for name, cells in table.items():
        # Serial numbers follow the age and the place, but say nothing of a home that has a new one.
        is_serial = is_called_an_id(name) and is_measure(cells)
        if is_serial or not (columns := basis_of(cells)).shape[1]:
            continue
        fit = base.effects_of(columns)
        is_telling = fit.p_value < _RISK and fit.share >= _LEAST_SHARE
        limit = _OF_THE_PLACE[is_measure(cells)]
        if is_telling and not shared_by_neighbours(base, cells) > limit:
            found[name] = fit
    ranked = sorted(found, key=lambda name: -found[name].share)
    return {name: found[name] for name in ranked if not made_from_price(base, table[[name]])}


def helpful(base: Baseline, table: pd.DataFrame, named: pd.DataFrame) -> list[str]:
    """Forward selection of traits, by their error on strips of the map that are held out in turn.

    An assessed value is not taken, since only its user knows whether it was made before the sale.
    """
    fold = np.argsort(np.argsort(base.xy[:, 0], kind="stable")) * _FOLDS // len(base)
    price = base.differences @ base.price
    terms, chosen = base.differences @ base.design, list(named)
    errors = _held_out(terms, price, fold)
    plain = base.with_terms({}, without=list(named))
    for name in that_matter(base, table):
        cells = table[name]
        is_identifier = cells.dtype.kind == "O" and cells.nunique() > min(
            _MOST_KINDS, len(base) / 5
        )
        if is_identifier or is_assessment(plain, cells):
            continue
        more = np.hstack([terms, base.differences @ basis_of(cells)])
        gain = errors - (with_it := _held_out(more, price, fold))
        is_sure = gain.mean() > max(2 * gain.std() / np.sqrt(len(gain)), 0.001 * errors.mean())
        if is_sure and not made_from_price(
            plain, pd.concat([named, table], axis=1)[[*chosen, name]]
        ):
            terms, errors, chosen = more, with_it, [*chosen, name]
    return chosen[named.shape[1] :]


def described(
    base: Baseline, table: pd.DataFrame, traits: list[str], scale: float
) -> list[dict[str, Any]]:
    """An entry for each column that matters, and would be accepted beside the `traits`.

    The sample's counts are multiplied by `scale`.
    """
    entries, plain = [], base.with_terms({}, without=traits)
    for name, fit in that_matter(base, table).items():
        cells = table[name]
        if is_assessment(plain, cells) and follows_the_sales(plain, cells):
            continue
        effects = _of_measure(cells, fit) if is_measure(cells) else _of_levels(cells, fit, scale)
        if effects:
            entries.append({"column": str(name), "effects": effects, "treated": None})
    return entries[:_MOST_LISTED]


def described_kinds(odd: list[Odd], scale: float) -> dict[str, Any]:
    """The entry of a column whose levels were all treated in one way."""
    effects = [_effect(each.kind, each.usual, each.effect, each.sales * scale) for each in odd]
    treated = "a kind of their own" if odd[0].are_homes else "no weight"
    return {"column": odd[0].kind.column, "effects": effects, "treated": treated}


def _held_out(terms: np.ndarray, price: np.ndarray, fold: np.ndarray) -> np.ndarray:
    """Each row's absolute error under a ridge regression on the other folds."""
    gram, moment, errors = terms.T @ terms, terms.T @ price, np.empty(len(price))
    for rows in (fold == number for number in range(_FOLDS)):
        own = terms[rows]
        fit = np.linalg.solve(
            gram - own.T @ own + 0.1 * np.eye(len(gram)), moment - own.T @ price[rows]
        )
        errors[rows] = np.abs(price[rows] - own @ fit)
    return errors


def _of_levels(cells: pd.Series, fit: Effects, scale: float) -> list[dict[str, Any]]:
    levels, size = levels_of(cells), np.abs(fit.coefficients)
    counts = levels.counts[1:]
    is_shown = (size >= np.maximum(_LEAST_EFFECT, 2.5 * fit.errors)) & (counts >= _FEWEST_SHOWN)
    shown = sorted(np.flatnonzero(is_shown), key=lambda at: -counts[at] * size[at] ** 2)

    def kind(at: Any) -> Kind:
        return Kind.of(str(cells.name), levels, np.arange(len(levels.texts)) == at)

    return [
        _effect(kind(at + 1), kind(0).cells, fit.coefficients[at], counts[at] * scale)
        for at in shown[:_VALUES_SHOWN]
    ]


def _of_measure(cells: pd.Series, fit: Effects) -> list[dict[str, Any]]:
    """From the lower decile to the upper, or further out for a number that seldom varies."""
    numbers, curve = cells.to_numpy(float, na_value=np.nan), basis_of(cells) @ fit.coefficients
    order = np.argsort(numbers)[: np.isfinite(numbers).sum()]
    for tail in (0.1, 0.02):
        low, high = order[int(tail * len(order))], order[-1 - int(tail * len(order))]
        if abs(step := curve[high] - curve[low]) >= _LEAST_EFFECT:
            value, against = (f"{float(f'{numbers[at]:.4g}'):.10g}" for at in (high, low))
            return [{"value": value, "against": against, "per_cent": _per_cent(step)}]
    if abs(gap := fit.coefficients[-1]) >= _LEAST_EFFECT:
        return [{"value": "empty", "against": "filled", "per_cent": _per_cent(gap)}]
    return []


def _effect(kind: Kind, against: str, effect: float, sales: float) -> dict[str, Any]:
    told = {"value": kind.cells, "against": against, "per_cent": _per_cent(effect)}
    return told | {"sales": round(sales), "where": kind.without}


def _per_cent(effect: float) -> float:
    return float(f"{100 * np.expm1(effect):.3g}")
