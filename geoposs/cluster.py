"""Running jobs here, or on a Dask cluster."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any

from geoposs.errors import import_extra


def run_each(client: Any, function: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
    """Yield `function` of each item; in the order of completion if a client does the work."""
    if client is None:
        yield from map(function, items)
        return
    items = iter(items)
    running = import_extra("distributed", "dask").as_completed(loop=client.loop)

    def submit(count: int) -> None:
        with warnings.catch_warnings():
            # Inputs travel inside their task, not scattered, so that they outlive a worker.
            warnings.filterwarnings("ignore", "Sending large graph")
            for item in islice(items, count):
                running.add(client.submit(function, item, pure=False))

    # Only a few tasks wait at a time: the scheduler never holds the whole region.
    for_each_thread = 2
    submit(for_each_thread * max(sum(client.nthreads().values()), 1))
    try:
        for future in running:
            yield future.result()
            submit(1)
    finally:
        client.cancel(list(running.futures))
