"""A partition as plain data."""

from typing import Any

import pandas as pd

from geoposs.steps.partition.parts import Partition

_FACTS = ("segments", "blocks", "block_size", "streets_differ")
_TABLES = {"whole": ["part"], "scales": ["scale", "part"]}


def described_partition(partition: Partition) -> dict[str, Any]:
    """A table is a list of values for each of its columns, beginning with those of its index."""
    tables = {name: getattr(partition, name).reset_index().to_dict("list") for name in _TABLES}
    return tables | {fact: getattr(partition, fact) for fact in _FACTS}


def restored_partition(stored: dict[str, Any]) -> Partition:
    tables = {name: pd.DataFrame(stored[name]).set_index(keys) for name, keys in _TABLES.items()}
    return Partition(**tables, **{fact: stored[fact] for fact in _FACTS})
