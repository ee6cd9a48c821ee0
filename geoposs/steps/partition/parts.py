"""The parts of a partition, and the record that holds them."""

from dataclasses import dataclass

import pandas as pd

PARTS = FORM, PLACEBO, BEYOND, NEARBY, BOTH = (
    "form",
    "placebo",
    "form beyond placebo",
    "nearby sales",
    "both",
)
OF_A_FAMILY = ("alone", PLACEBO, "alone beyond placebo", "in addition")


@dataclass(frozen=True)
class Partition:
    """Tables of `table_of`: for the `whole`, with Moran's tests, and for each of the `scales`.

    It was scored on so many `segments`, in so many `blocks`. Unless the `streets_differ` by
    clearly more than their sales' noise, there is nothing to foretell.
    """

    whole: pd.DataFrame
    scales: pd.DataFrame
    segments: int
    blocks: int
    block_size: float
    streets_differ: bool
