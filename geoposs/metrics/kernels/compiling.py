"""Compile kernels with Numba, which is imported only when one is first called."""

from collections.abc import Callable
from functools import cached_property
from typing import Any


class kernel:
    """Mark a function as compiled. Kernels may call each other."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    def __call__(self, *arguments: Any) -> Any:
        return self._compiled(*arguments)

    @cached_property
    def _compiled(self) -> Any:
        import numba

        return numba.njit(self._function, cache=True, nogil=True, error_model="numpy")

    @property
    def _numba_type_(self) -> Any:
        return self._compiled._numba_type_
