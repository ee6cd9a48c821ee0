"""Keeping a region's memory near what is in use."""

import ctypes
import sys

import pyarrow as pa


def release_freed_memory() -> None:
    """Hand back what earlier steps freed, which at a million segments is gigabytes.

    Arrow and glibc keep it for small objects, and the next step's large arrays cannot use it.
    """
    pa.default_memory_pool().release_unused()
    if sys.platform == "linux" and hasattr(library := ctypes.CDLL(None), "malloc_trim"):
        library.malloc_trim(0)
