"""Keeping a region's memory near what is in use."""

import ctypes
import sys

import pyarrow as pa

# With fewer rows, there is little to hand back, and taking it again costs time.
_REGION_ROWS = 200_000


def release_freed_memory(rows: int) -> None:
    """Hand back what earlier steps on so many `rows` freed. In a region, it is gigabytes.

    Arrow and glibc keep it for small objects, and the next step's large arrays cannot use it.
    """
    if rows < _REGION_ROWS:
        return
    pa.default_memory_pool().release_unused()
    if sys.platform == "linux" and hasattr(library := ctypes.CDLL(None), "malloc_trim"):
        library.malloc_trim(0)
