import numpy as np
import pandas as pd
import pytest

from geoposs.io.tables.alike import first_alike


@pytest.mark.parametrize("seed", range(5))
def test_first_alike_equals_a_search_row_by_row(seed):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.choice([0.0, 1.0, np.nan], size=(200, 5)))
    rows = table.fillna(-1).to_numpy().tolist()
    found = first_alike(table[column] for column in table)
    assert found.tolist() == [rows.index(row) for row in rows]


def test_cells_may_hold_lists():
    assert first_alike([np.zeros(3), pd.Series([[1], [2], [1]])]).tolist() == [0, 1, 0]
