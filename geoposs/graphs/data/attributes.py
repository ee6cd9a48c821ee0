"""Attributes with their finite domains, and the step from names to positions."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

import pandas as pd

from geoposs.errors import InputError
from geoposs.graphs.limits import listing, not_found

Domains = dict[Hashable, tuple[Any, ...]]
Names = Hashable | Iterable[Hashable]
Scope = tuple[int, ...]  # attributes by position


def as_domains(domains: Mapping[Any, Iterable[Any]]) -> Domains:
    checked = {name: tuple(values) for name, values in domains.items()}
    for name, values in checked.items():
        if not values or len(set(values)) < len(values):
            raise InputError(
                f"The domain of {name!r} must list at least one value, and each value once; "
                f"it is [{listing(values)}]."
            )
    return checked


def as_names(names: Names, domains: Domains) -> list[Hashable]:
    """Return one attribute or several as a list, refusing unknown and repeated ones."""
    is_one = isinstance(names, str) or (isinstance(names, tuple) and names in domains)
    found: list[Any] = list(names) if isinstance(names, Iterable) and not is_one else [names]
    for name in found:
        if name not in domains:
            raise not_found("attribute", name, domains)
    if len(set(found)) < len(found):
        raise InputError(f"An attribute is repeated in {listing(found)}. Name each one once.")
    return found


def positions(names: Names, domains: Domains) -> Scope:
    order = list(domains)
    return tuple(order.index(name) for name in as_names(names, domains))


def sizes_of(names: Iterable[Hashable], domains: Domains) -> dict[Hashable, int]:
    return {name: len(domains[name]) for name in names}


def value_index(names: Sequence[Hashable], domains: Domains) -> pd.Index:
    """Label the cells of a table over `names`, in the order in which NumPy stores them."""
    if not names:
        raise InputError("Name at least one attribute.")
    if len(names) == 1:
        return pd.Index(domains[names[0]], name=names[0], tupleize_cols=False)
    return pd.MultiIndex.from_product([domains[name] for name in names], names=names)
