"""Run independent jobs side by side, each on one core."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

from joblib import cpu_count
from threadpoolctl import threadpool_limits

Found = TypeVar("Found")

# Beyond this many rows, jobs would take too much memory together, and XGBoost's threads pay.
_MOST_ROWS = 250_000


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


def on_one_core() -> None:
    """Keep XGBoost to one core in the calling thread."""
    import xgboost

    xgboost.set_config(nthread=1)


@contextmanager
def plain_algebra() -> Iterator[None]:
    """Limit BLAS to one thread. Our matrices are small, and other jobs need the cores."""
    with threadpool_limits(1, "blas"):
        yield
