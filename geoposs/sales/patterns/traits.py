"""What a trait really is: a number, a mark, the price in disguise, an assessment or a place."""

import re
from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from geoposs.io.tables.alike import codes_of
from geoposs.io.tables.cells import BLANKS, YES, distinct_texts, says, to_text
from geoposs.io.tables.columns import plain
from geoposs.io.tables.numbers import to_numbers
from geoposs.io.tables.stand_ins import stand_ins
from geoposs.sales.patterns.baseline import Baseline, spread, unexplained
from geoposs.sales.patterns.levels import is_measure, levels_of

_FEWEST, _FEWEST_BLANK = 20, 10
# No appraisal comes within 2% of half the prices. `chasing` looks for those that are less close.
_TOO_CLOSE = 0.02
_MOST_CODES, _MANY_VALUES = 20, 120
_ENOUGH_TO_BEND = 0.01
_LEASE = "lease|tenure|bail|erbbau|erbpacht|erfpacht|tomtratt"
_LEAST_ELASTICITY, _SAME_ORDER = 0.3, 0.9995


def rule_for(cells: pd.Series, base: Baseline | None = None) -> dict[str, Any]:
    """How to read a trait, in the sales and later in homes. Most need no rule.

    ``number`` says that text holds numbers, ``unknown`` lists the stand-ins among them, and
    ``blank`` is what an empty cell means in a column that holds one mark or nothing.
    ``mark`` is the spelling of yes that stands for its others. The prices of `base` may show that
    a seeming stand-in is real.

    >>> rule_for(pd.Series(["yes", None] * 10)), rule_for(pd.Series([*"12345", "unknown"]))
    ({'blank': 'no'}, {'number': True})
    """
    is_numeric = cells.dtype.kind in "iufb"
    if cells.dtype.kind == "M":
        return {}
    codes, texts = distinct_texts(cells)
    marks = texts.str.lower().dropna().unique()
    is_one_mark = len(marks) == 1 or (len(marks) and says(pd.Series(marks), YES).all())
    if is_one_mark and texts.isna().to_numpy()[codes].sum() >= _FEWEST_BLANK:
        is_no = says(pd.Series(marks), r"^(?:no?|false|0)$")[0]
        blank = {"blank": int(is_no) if is_numeric else "yes" if is_no else "no"}
        return blank | ({"mark": to_text(cells).mode()[0]} if len(marks) > 1 else {})
    rule: dict[str, Any] = {}
    if not is_numeric:
        is_number = ~np.isnan(as_numbers(texts))
        is_word = texts.notna().to_numpy() & ~is_number
        is_blank = texts.str.lower().isin(BLANKS).to_numpy()
        # Numbers that were kept as text on purpose, or with their leading zeros, are codes.
        are_codes = texts.str.match(r"0\d").any() or (
            not is_word.any() and not _MOST_CODES < is_number.sum() < cells.count()
        )
        is_mostly = is_number[codes].sum() >= 4 * (is_word & ~is_blank)[codes].sum()
        is_mostly |= is_number.sum() > _MOST_CODES * is_word.sum()  # one word, however often
        if are_codes or not is_mostly or is_number.sum() <= max(is_word.sum(), 1):
            return rule
        rule["number"] = True
    numbers = as_numbers(cells)
    unknown = [each for each in stand_ins(numbers) if not _is_real(each, numbers, cells.name, base)]
    return rule | ({"unknown": unknown} if unknown else {})


def _is_real(value: float, numbers: np.ndarray, name: Hashable, base: Baseline | None) -> bool:
    """Whether a value such as 999 is real, as a lease's is, and no code for "unknown".

    If it is real, its homes are priced like those with the largest other values.
    """
    if not 0 < value < 9_999:
        return False
    if re.search(_LEASE, plain(name)):
        return True
    if base is None or (is_it := numbers[base.rows] == value).sum() < _FEWEST_BLANK:
        return False
    others = numbers[base.rows][~is_it & np.isfinite(numbers[base.rows])]
    if not len(others) or value < others.max() or not others.std():
        return False
    # The others' slope, and the step from their mean, in standard deviations of the trait.
    standard = np.nan_to_num((numbers[base.rows] - others.mean()) / others.std()) * ~is_it
    fit = base.effects_of(np.column_stack([standard, is_it]))
    slope, step = fit.coefficients
    return bool(slope * step > 0 and abs(step) > max(abs(slope), 3 * fit.errors[1]))


def by_rule(cells: pd.Series, rule: dict[str, Any]) -> pd.Series:
    if isinstance(rule.get("blank"), str):
        is_mark = says(cells, YES) & ("mark" in rule)
        return to_text(cells).mask(is_mark, rule.get("mark")).fillna(rule["blank"])
    if not rule.keys() & {"blank", "number", "unknown"}:
        return cells
    numbers = pd.Series(as_numbers(cells), cells.index, name=cells.name)
    numbers = numbers.mask(numbers.isin(rule.get("unknown", [])))
    return numbers.fillna(rule["blank"]) if "blank" in rule else numbers


def as_numbers(cells: pd.Series) -> np.ndarray:
    """NaN for any cell that is no number. A comma before three digits parts thousands."""
    if pd.api.types.infer_dtype(cells) == "boolean":
        return cells.astype("Float64").to_numpy(float, na_value=np.nan)
    return to_numbers(cells, decimal=".")


def made_from_price(base: Baseline, traits: pd.DataFrame) -> list[str]:
    """The traits that give the price away, alone or together. `traits` has the baseline's rows."""
    numbers = traits.select_dtypes("number").astype(float)
    alone = [
        name
        for name, cells in traits.items()
        if is_band(base, cells) or (name in numbers and _give_price(base, numbers[[name]]))
    ]
    numbers = numbers.loc[:, (numbers > 0).mean() > 0.8]
    if alone or len(numbers.columns) < 2 or not _give_price(base, numbers):
        return alone
    needed = list(numbers)
    for name in numbers:
        if _give_price(base, numbers[[each for each in needed if each != name]]):
            needed.remove(name)
    return needed


def _give_price(base: Baseline, numbers: pd.DataFrame) -> bool:
    known = (numbers > 0).all(axis=1).to_numpy()
    if numbers.columns.empty or known.sum() < _FEWEST + base.design.shape[1] + numbers.shape[1]:
        return False
    base, logs = base[known], np.log(numbers.to_numpy()[known])
    logs = logs - logs.mean(axis=0)
    # The powers follow a tax whose rate rises with the price.
    table = np.column_stack([base.price, base.design, logs, logs**2, logs**3])
    # Between neighbours, a rate that differs by district drops out.
    own, near = base.neighbours
    tables = [table, (table[own] - table[near[:, 0]]) / 2**0.5]
    closeness = (
        [
            spread(unexplained(each[:, 0], each[:, 1:end]))
            for end in (1 + base.design.shape[1], None)
        ]
        for each in tables
        if len(each) >= _FEWEST + each.shape[1]
    )
    return any(left < min(_TOO_CLOSE, whole / 4) and whole > 1e-6 for whole, left in closeness)


def is_band(base: Baseline, cells: pd.Series) -> bool:
    """Whether the values follow the order of the prices, or of those per area, as bands do."""
    codes = np.where(cells.isna(), -1, codes_of(cells))
    for amount in (base.price, base.price - base.size):
        known = (codes >= 0) & np.isfinite(amount)
        kinds, steps = codes[known], np.unique(amount[known].round(9), return_inverse=True)[1]
        if steps.max(initial=0) < 2 * _FEWEST:
            continue
        if cells.dtype.kind in "iuf" and np.ptp(kinds):
            ranks = pd.DataFrame({"trait": cells[known], "price": steps}).corr("spearman")
            if abs(ranks.iloc[0, 1]) > _SAME_ORDER:
                return True
        by_chance = len(kinds) * (1 - ((np.bincount(kinds) / len(kinds)) ** 2).sum())
        changes = np.count_nonzero(np.diff(kinds[np.argsort(steps, kind="stable")]))
        if (
            by_chance >= _FEWEST
            and changes <= max(len(set(kinds)) - 1, 0.03 * by_chance) < by_chance / 5
        ):
            return not _has_own_effect(base, cells, amount)
    return False


def _has_own_effect(base: Baseline, cells: pd.Series, amount: np.ndarray) -> bool:
    """Whether a column's levels differ in price as much between like neighbours as overall.

    Short and long leases do. Bands that were cut from the price do not, since they also sort the
    homes by size and place.
    """
    levels = levels_of(cells)
    gaps = pd.Series(amount).groupby(levels.codes).mean().to_numpy()
    gaps, effects = gaps[1:] - gaps[0], base.effects_of(levels.dummies()).coefficients
    return bool(
        len(gaps) and np.abs(gaps).max() > np.log(3) and effects @ gaps > 0.75 * gaps @ gaps
    )


def is_assessment(base: Baseline, cells: pd.Series) -> bool:
    """Whether a number rises with the worth of the place, as someone's valuation of a home does."""
    if cells.dtype.kind not in "iuf":
        return False
    numbers = cells.to_numpy(float, na_value=np.nan)
    known = numbers[numbers > 0]
    # Sums of money take many values, which counts of rooms, storeys or years do not.
    if len(known) < 3 * _FEWEST or len(set(known)) < min(_MANY_VALUES, len(known) / 2):
        return False
    base, logs = base[numbers > 0], np.log(numbers[numbers > 0])
    price, trait, rest = (
        base.left_of(base.price),
        base.left_of(logs),
        base.left_of(base.price, logs),
    )
    price, trait, rest = (np.clip(e, *np.quantile(e, [0.01, 0.99])) for e in (price, trait, rest))
    place = base.shared(price, price)
    # Values under 1/300 of the price are seldom money in thousands, and need twice the elasticity.
    is_small = np.median(base.price - logs) > np.log(300)
    if np.cov(price, trait)[0, 1] < _LEAST_ELASTICITY * (1 + is_small) * trait.var():
        return False
    # Where floor areas are unknown, a measure of size also follows place, so the bar is higher.
    least = 0.5 if np.isfinite(base.size).mean() > 0.5 else 0.8
    return bool(
        place > 0
        and base.shared(trait, price) > least * place > 2 * least * base.shared(rest, rest)
    )


def is_place(base: Baseline, cells: pd.Series) -> bool:
    """Whether next-door homes all but always share it, as they do a district or a latitude."""
    known = cells.notna().to_numpy()
    base, cells = base[known], cells[known]
    own, _ = base.neighbours
    if not len(own) or np.bincount(codes_of(cells)[own]).max() > 0.95 * len(own):
        return False
    if shared_by_neighbours(base, cells, by_rank=False) > 0.9:
        return True
    return cells.dtype.kind in "iuf" and shared_by_neighbours(base, cells, by_rank=True) > 0.99


def shared_by_neighbours(base: Baseline, cells: pd.Series, by_rank: bool | None = None) -> float:
    """Cohen's kappa between next-door buildings, or the rank correlation of a measure."""
    own, near = base.neighbours
    if not len(own):
        return np.nan
    if is_measure(cells) if by_rank is None else by_rank:
        ranks = cells.rank(na_option="bottom").to_numpy(float)
        return float(np.corrcoef(ranks[own], ranks[near[:, 0]])[0, 1])
    codes = codes_of(cells)
    by_chance = ((np.bincount(codes[own]) / len(own)) ** 2).sum()
    return float(((codes[own] == codes[near[:, 0]]).mean() - by_chance) / (1 - by_chance + 1e-9))


def false_areas(area: np.ndarray, price: np.ndarray) -> np.ndarray:
    """Mark the areas far from the usual that have usual prices, if enough to bend a fit.

    An unusual stand-in ends up here, as does a part of the file that is in another unit.
    """
    known = (area > 0) & (price > 0)
    found = np.zeros(len(area), bool)
    if known.any():
        size, dearness = (np.log(x[known] / np.median(x[known])) for x in (area, price))
        is_false = (np.abs(size) > np.log(4)) & (np.sign(size) * (size - dearness) > np.log(4))
        found[known] |= is_false & (is_false.mean() >= _ENOUGH_TO_BEND)
    return found
