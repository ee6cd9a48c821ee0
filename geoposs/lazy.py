"""Methods whose code is imported on first use, since some modules take seconds to import."""

import importlib
from collections.abc import Callable
from types import MethodType
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar

Options = ParamSpec("Options")
Returned = TypeVar("Returned")


class Unloaded:
    """Stands in for a module of geoposs until it is used."""

    def __init__(self, name: str) -> None:
        self._name = f"geoposs.{name}"

    def __getattr__(self, name: str) -> Any:
        return getattr(importlib.import_module(self._name), name)


class Method(Generic[Options, Returned]):
    """A function as a method. Help, editors and type checkers all see the function's signature.

    Its first argument is the instance, or else the instance's attribute named `on`.
    """

    def __init__(
        self, find: Callable[[], Callable[Concatenate[Any, Options], Returned]], on: str = ""
    ) -> None:
        self._find: Callable[[], Any] = find
        self._on = on

    def __get__(self, instance: Any, owner: type) -> Callable[Options, Returned]:
        function = self._find()
        if instance is None:
            return function
        return MethodType(function, getattr(instance, self._on) if self._on else instance)
