"""Compile kernels with Numba, which is imported only when one is first called.

Compiling is much of a first run, so kernels are written to compile fast. They allocate nothing,
take few arrays (of records), and avoid complex numbers and functions such as `min`, each of which
Numba would compile too.
"""

import gc
import os
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True, "no_rewrites": True, "_nrt": False}
_new_steps: list[Callable[..., Any]] = []
_lock = threading.Lock()


def step(function: Callable[..., Any]) -> Callable[..., Any]:
    """Mark a function that only kernels call."""
    _new_steps.append(function)
    return function


def kernel(function: Callable[..., None]) -> Callable[..., None]:
    """Mark a function that fills the arrays it is given."""
    compiled = None

    def call(*arguments: Any) -> None:
        nonlocal compiled
        with _lock:
            compiled = compiled or _compile(function, arguments)
        compiled(*arguments)

    return call


def _compile(function: Callable[..., None], arguments: tuple[Any, ...]) -> Any:
    """Keep the machine code in the user's cache folder, or nowhere if that cannot be written.

    Left to itself, Numba would write beside the source, and fail where it may write nowhere.
    """
    import numba
    from numba.extending import register_jitable
    from numba.misc.appdirs import user_cache_dir

    while _new_steps:
        register_jitable(**_OPTIONS)(_new_steps.pop())
    chosen, collecting = numba.config.CACHE_DIR, gc.isenabled()
    numba.config.CACHE_DIR = folder = chosen or user_cache_dir("geoposs", False)
    gc.disable()  # Collecting garbage would take a fifth of the time.
    try:
        compiled = numba.njit(function, nogil=True, cache=_is_writable(Path(folder)), **_OPTIONS)
        compiled.compile(tuple(map(numba.typeof, arguments)))
        return compiled
    finally:
        numba.config.CACHE_DIR = chosen
        if collecting:
            gc.enable()


def _is_writable(folder: Path) -> bool:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError:
        return False
    return os.access(folder, os.W_OK)


def record(**fields: str) -> np.dtype:
    return np.dtype(list(fields.items()), align=True)


def records(dtype: np.dtype, count: int, **fields: Any) -> np.ndarray:
    """Make an array of records, with zero in the fields that are not given."""
    array = np.zeros(count, dtype)
    for name, values in fields.items():
        array[name] = values
    return array
