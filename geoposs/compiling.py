"""Compile kernels with Numba, which is imported only when one is first called.

Compiling is much of a first run, so the kernels on its path are written to compile fast. They
allocate nothing, take few arrays (of records), and avoid complex numbers and functions such as
`min`, each of which Numba would compile too.
"""

import gc
import os
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
Step = TypeVar("Step", bound=Callable[..., Any])

_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True, "no_rewrites": True}
_new_steps: list[tuple[Callable[..., Any], str]] = []
_lock = threading.Lock()


def step(function: Step) -> Step:
    """Mark a function that only kernels call."""
    _new_steps.append((function, "never"))
    return function


def inlined_step(function: Step) -> Step:
    """Mark a step so small that a call would cost more than its work."""
    _new_steps.append((function, "always"))
    return function


def kernel(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Mark a function that fills the arrays it is given."""
    return _compiled_on_first_call(function, allocates=False)


def allocating_kernel(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Mark a kernel that makes arrays of its own, which takes longer to compile."""
    return _compiled_on_first_call(function, allocates=True)


def address_of(module: str, name: str) -> int:
    """Of a function that a Cython module exports, for a kernel to call."""
    from numba.extending import get_cython_function_address

    return get_cython_function_address(module, name)


def _compiled_on_first_call(function: Callable[..., Any], *, allocates: bool) -> Any:
    compiled = None

    def call(*arguments: Any) -> Any:
        nonlocal compiled
        if compiled is None:
            with _lock:
                compiled = compiled or _compile(function, arguments, allocates)
        return compiled(*arguments)

    return call


def _compile(function: Callable[..., Any], arguments: tuple[Any, ...], allocates: bool) -> Any:
    """Keep the machine code in the user's cache folder, or nowhere if that cannot be written.

    Left to itself, Numba would write beside the source, and fail where it may write nowhere.
    """
    import numba
    from numba.extending import register_jitable
    from numba.misc.appdirs import user_cache_dir

    while _new_steps:
        new, inline = _new_steps.pop()
        register_jitable(inline=inline, **_OPTIONS)(new)
    chosen, collecting = numba.config.CACHE_DIR, gc.isenabled()
    numba.config.CACHE_DIR = folder = chosen or user_cache_dir("geoposs", False)
    gc.disable()  # Collecting garbage would take a fifth of the time.
    try:
        cache = _is_writable(Path(folder))
        compiled = numba.njit(function, nogil=True, cache=cache, _nrt=allocates, **_OPTIONS)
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
