"""Run independent jobs side by side, each on one core."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import TypeVar

from joblib import cpu_count
from threadpoolctl import ThreadpoolController

Found = TypeVar("Found")

# Beyond this many rows, jobs would take too much memory together, and XGBoost's threads pay.
_MOST_ROWS = 250_000
_MOST_FACTORS = 4


def side_by_side(jobs: Sequence[Callable[[], Found]], rows: int) -> list[Found]:
    """The results of jobs that each train XGBoost on about so many `rows`.

    XGBoost's own threads wait for one another at every node. On a city's worth of rows they gain
    little, and where another program keeps a core busy they take many times as long as one.
    """
    if rows > _MOST_ROWS:
        return [job() for job in jobs]
    pool = ThreadPoolExecutor(cpu_count(), initializer=on_one_core)
    try:
        return list(pool.map(lambda job: job(), jobs))
    finally:
        pool.shutdown(cancel_futures=True)


def solving_threads() -> ThreadPoolExecutor:
    """For jobs that each hold a Cholesky factor, which may take half a gigabyte."""
    return ThreadPoolExecutor(min(cpu_count(), _MOST_FACTORS))


def on_one_core() -> None:
    """Keep XGBoost to one core in the calling thread."""
    import xgboost

    xgboost.set_config(nthread=1)


@contextmanager
def plain_algebra() -> Iterator[None]:
    """Limit BLAS to one thread. Our matrices are small, and other jobs need the cores."""
    with _libraries().limit(limits=1, user_api="blas"):
        yield


@cache
def _libraries() -> ThreadpoolController:
    """NumPy's BLAS and SciPy's. Searching for them takes longer than a small question."""
    import scipy.linalg  # noqa: F401

    return ThreadpoolController()
