"""What a valuation knows of addresses and zones, as named tables."""

from typing import Any

import numpy as np
import pandas as pd
import shapely

from geoposs.sales.addresses.gazetteer import Gazetteer

_TABLES = ("addresses", "zones", "marks", "centres", "elsewhere", "names")


def described_gazetteer(gazetteer: Gazetteer) -> dict[str, Any]:
    tables = {name: getattr(gazetteer, name) for name in _TABLES}
    return {
        name: {column: _described(cells) for column, cells in table.items()}
        for name, table in tables.items()
        if len(table)
    }


def restored_gazetteer(stored: dict[str, Any]) -> Gazetteer:
    tables = {
        name: pd.DataFrame({column: _restored(column, cells) for column, cells in table.items()})
        for name, table in stored.items()
    }
    return Gazetteer(**tables)


def _described(cells: pd.Series) -> Any:
    if cells.name == "outline":
        return shapely.to_wkb(cells.to_numpy(), hex=True).tolist()
    if cells.dtype.kind == "f":
        return cells.to_numpy()
    codes, texts = pd.factorize(cells)
    return {"codes": codes.astype(np.int32), "texts": list(texts)}


def _restored(column: str, stored: Any) -> np.ndarray:
    if column == "outline":
        return shapely.from_wkb(stored)
    return (
        np.array(stored["texts"], object)[stored["codes"]] if isinstance(stored, dict) else stored
    )
