"""What training on a Dask cluster needs beyond `xgboost.dask`."""

from collections.abc import Callable
from concurrent.futures import CancelledError
from typing import Any, TypeVar

import numpy as np
from xgboost.core import XGBoostError

from geoposs.errors import GeopossError, import_extra, warn

Trained = TypeVar("Trained")


def scattered(client: Any, array: np.ndarray, workers: list[str]) -> Any:
    """Give each worker an even share of the rows, so that none trains on nothing."""
    dask_array = import_extra("dask.array", "dask")
    parts = zip(np.array_split(array, len(workers)), workers, strict=True)
    return dask_array.concatenate(
        [
            dask_array.from_delayed(
                client.scatter(part, workers=[worker], hash=False), part.shape, part.dtype
            )
            for part, worker in parts
        ]
    )


def surviving_a_lost_worker(train: Callable[[], Trained]) -> Trained:
    """XGBoost cannot go on without one of its workers, so train once more on those that remain."""
    lost = (CancelledError, OSError, XGBoostError, import_extra("distributed", "dask").KilledWorker)
    try:
        return train()
    except lost:
        warn("Training on the cluster was interrupted, and starts again.")
    try:
        return train()
    except lost as error:
        raise GeopossError(
            f"Training on the cluster failed twice ({type(error).__name__}). Check the workers' "
            "logs and memory, then run again; with a work folder, nothing is measured anew."
        ) from error
