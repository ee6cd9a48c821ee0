"""Rows of another market. Rents and land get no weight, and sales to relatives their own effect."""

import numpy as np
import pandas as pd

from geoposs.data_schemas.sales import KIND, ORDINARY, PLOT, TYPE
from geoposs.sales.patterns import columns
from geoposs.sales.patterns.baseline import Baseline
from geoposs.sales.patterns.findings import FEWEST_SALES, Findings
from geoposs.sales.patterns.kinds import Odd, odd_kinds, other_heap, strongest
from geoposs.sales.patterns.levels import Kind
from geoposs.sales.status import Reason, Statuses

OTHER_MARKETS = "other-markets"
_MOST_COLUMNS_TREATED = 4


def take_other_markets(
    found: Findings, base: Baseline, status: Statuses, unused: list[str]
) -> tuple[Baseline, list[str]]:
    """Take the weight from rows that are no homes. Also returns the columns with other odd rows."""
    names = [*unused, *[TYPE] * (TYPE in found.sales)]
    suspects = odd_kinds(base, found.sample(base, names))
    for _ in range(_MOST_COLUMNS_TREATED + 1):
        if odd := strongest(suspects, are_homes=False):
            _take_weight(found, status, odd, status.used.sum() / len(base))
        elif heap := other_heap(base):
            _take_heap(found, status, *heap)
        else:
            break
        base = base[status.used[base.rows]]
        suspects = odd_kinds(base, found.sample(base, names)) if len(base) >= FEWEST_SALES else []
    return base, [odd[0].kind.column for odd in suspects]


def fit_own_kinds(found: Findings, base: Baseline, used: np.ndarray, names: list[str]) -> Baseline:
    for _ in range(_MOST_COLUMNS_TREATED):
        table = found.sample(base, names)
        if not (odd := strongest(odd_kinds(base, table), are_homes=True)):
            break
        names.remove(column := odd[0].kind.column)
        found.columns.append(columns.described_kinds(odd, used.sum() / len(base)))
        found.kinds += [each.kind for each in odd]
        marks = np.column_stack([each.kind.marks(table[column]) for each in odd])
        base = base.with_terms({(KIND, column): marks.astype(float)})
    if found.kinds:
        found.sales = found.sales.assign(**{KIND: kinds_of(found.sales, found.kinds)})
        found.traits.append(KIND)
    return base


def _take_weight(found: Findings, status: Statuses, odd: list[Odd], scale: float) -> None:
    column, standing = odd[0].kind.column, status.used.sum()
    marks = [each.kind.marks(found.sales[column]) & status.used for each in odd]
    rows = np.any(marks, axis=0)
    found.columns.append(columns.described_kinds(odd, scale))
    for each, marked in zip(odd, marks, strict=True):
        text = f"{_times(each.effect)} than like homes, where '{column}' is {each.kind.cells}"
        status.give(Reason(text, OTHER_MARKETS, column), marked)
    found.unweighted += [each.kind for each in odd]
    if 2 * rows.sum() > standing:
        largest = max(odd, key=lambda each: each.sales)
        found.refusals.append(
            f"{rows.sum():,} of the {standing:,} sales are far from the price of the others, such "
            f"as those where '{column}' is {largest.kind.cells}, which are "
            f"{_times(largest.effect)}. If they are rents, land or the like, leave them out with "
            f"the where option \"{largest.kind.without}\". If they are homes, give '{column}' as "
            f"a trait, or set the keep option to {OTHER_MARKETS}."
        )


def _take_heap(found: Findings, status: Statuses, limit: float, effect: float) -> None:
    price, standing = found.sales["price"].to_numpy(float, na_value=np.nan), status.used
    limit, is_cheap = float(f"{limit:.2g}"), effect < 0
    rows = standing & ((price < limit) == is_cheap)
    where = f"{'under' if is_cheap else 'over'} {limit:,.10g}"
    status.give(Reason(f"{_times(effect)} than like homes, {where}", OTHER_MARKETS, "price"), rows)
    if 2 * rows.sum() > standing.sum():
        found.refusals.append(
            f"{rows.sum():,} of the {standing.sum():,} sales have a 'price' {where}, and are "
            f"{_times(effect)} than the others. If they are rents or the like, leave them out with "
            f'the where option "price>={limit:.10g}". If they are homes, set the keep option to '
            f"{OTHER_MARKETS}."
        )


def _times(effect: float) -> str:
    return f"{float(f'{np.exp(abs(effect)):.2g}'):,g} times {'cheaper' if effect < 0 else 'dearer'}"


def kinds_of(table: pd.DataFrame, kinds: list[Kind]) -> pd.Categorical:
    """Each row's first kind. It is ordinary where the table lacks the column."""
    codes = np.zeros(len(table), int)
    for code, kind in reversed(list(enumerate(kinds, 1))):
        if kind.column in table:
            codes[kind.marks(table[kind.column])] = code
    if TYPE in table:
        codes[table[TYPE].isin([PLOT]).to_numpy()] = 0
    labels = [ORDINARY, *(f"{kind.column} is {kind.cells}" for kind in kinds)]
    return pd.Categorical(np.array(labels, object)[codes])
