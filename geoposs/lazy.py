"""Methods and fields that load on first use, since some libraries take seconds to import."""

import importlib
from collections.abc import Callable
from functools import partial
from types import MethodType
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar

Options = ParamSpec("Options")
Returned = TypeVar("Returned")
Held = TypeVar("Held")


class Unloaded:
    """Stands in for a module, by default one of geoposs, until it is used."""

    def __init__(self, name: str, package: str = "geoposs.") -> None:
        self._name = package + name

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


class Deferred(Generic[Held]):
    """A field of a dataclass. Given a `partial`, it holds what that returns on first use."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __set__(self, instance: Any, value: Held | partial[Held]) -> None:
        vars(instance)[self._name] = value

    def __get__(self, instance: Any, owner: type) -> Held:
        if instance is None:
            raise AttributeError(self._name)  # which tells the dataclass that it has no default
        if isinstance(value := vars(instance)[self._name], partial):
            value = vars(instance)[self._name] = value()
        return value
