"""What a file says of some prices that is worth a warning, but is no ground to remove them."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from geoposs.data_schemas.sales import TYPE
from geoposs.io.sales.fields import Fields
from geoposs.io.tables.cells import YES, says
from geoposs.io.tables.columns import named_like, plain
from geoposs.sales.screening import vocabulary as words
from geoposs.sales.screening.terms import kind_says


def caveats(fields: Fields, kinds: list[pd.Series], used: np.ndarray) -> Iterator[str]:
    for cells in sorted(kinds, key=lambda each: each.name == TYPE):  # the file's own name first
        asking = kind_says(cells, words.FOR_SALE) & used
        if asking.any() and not re.fullmatch(words.STATUS_COLUMN, plain(cells.name)):
            yield (
                f"'{cells.name}' says '{cells[asking].iloc[0]}' or the like of {asking.sum():,} "
                "rows, so their prices seem to be asking prices, not prices paid."
            )
            break
    for names, meaning in ((words.WITHOUT_TAX, YES), (words.WITH_TAX, words.NO)):
        for cells in named_like(fields.table, names):
            if count := (says(cells, meaning) & used).sum():
                yield (
                    f"By '{cells.name}', {count:,} prices leave out the tax (VAT) that the buyer "
                    "paid, so they are too low. Add it, or give that column as a trait."
                )
    for cells in named_like(fields.table, words.DOUBT_FLAG):
        is_raised = says(cells, YES)
        is_flag = (is_raised | says(cells, words.NO) | cells.isna().to_numpy()).all()
        if is_flag and 0 < (count := (is_raised & used).sum()) < used.sum() / 2:
            yield (
                f"'{cells.name}' flags {count:,} of the sales. If it marks those that are not to "
                f'be used, leave them out with the where option "{cells.name}!='
                f'{cells[is_raised].iloc[0]}".'
            )
