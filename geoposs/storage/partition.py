"""A partition as plain data."""

from typing import Any

import pandas as pd

from geoposs.steps.partition.foretelling import Partition
from geoposs.valuation.questions.partition import partition_key
from geoposs.valuation.valuation import Valuation

_FACTS = ("segments", "blocks", "block_size", "streets_differ")
_TABLES = {"whole": ["part"], "scales": ["scale", "part"]}


def described_partitions(valuation: Valuation) -> dict[str, Any]:
    """The valuation's own, if it has been worked out. A table is a list for each of its columns."""
    key = partition_key(valuation)
    if (found := valuation.partitions.get(key)) is None:
        return {}
    tables = {name: getattr(found, name).reset_index().to_dict("list") for name in _TABLES}
    return {key: tables | {fact: getattr(found, fact) for fact in _FACTS}}


def restored_partitions(stored: dict[str, Any]) -> dict[str, Partition]:
    return {key: _restored(each) for key, each in stored.items()}


def _restored(stored: dict[str, Any]) -> Partition:
    tables = {name: pd.DataFrame(stored[name]).set_index(keys) for name, keys in _TABLES.items()}
    return Partition(**tables, **{fact: stored[fact] for fact in _FACTS})
