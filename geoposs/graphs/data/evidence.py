"""What is known about a case, as one degree for each value of each observed attribute."""

from collections.abc import Hashable, Mapping
from functools import lru_cache
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from geoposs.errors import InputError
from geoposs.graphs.data.attributes import Domains
from geoposs.graphs.data.cells import read_cell
from geoposs.graphs.limits import not_found

Evidence: TypeAlias = Mapping[Any, Any] | pd.Series


def read_evidence(evidence: Evidence | None, domains: Domains) -> dict[Hashable, np.ndarray]:
    """Turn values, sets of values and ``{value: degree}`` gradings into vectors of degrees."""
    evidence = {} if evidence is None else evidence
    if not isinstance(evidence, (Mapping, pd.Series)):
        raise InputError(
            f"Evidence must map attributes to values, as in {{'colour': 'green'}}; "
            f"got {evidence!r}."
        )
    vectors = {}
    for name, observed in evidence.items():
        if name not in domains:
            raise not_found("attribute", name, domains)
        domain = domains[name]
        if isinstance(observed, (str, int)) and observed in domain:
            vectors[name] = _certainty(len(domain), domain.index(observed))
        elif (grades := _grades(name, observed, domain)) is not None:
            vectors[name] = np.array([grades.get(value, 0) for value in domain], float)
    return vectors


@lru_cache(4096)
def _certainty(size: int, position: int) -> np.ndarray:
    degrees = np.eye(1, size, position)[0]
    degrees.flags.writeable = False
    return degrees


def _grades(name: Hashable, observed: Any, domain: tuple[Any, ...]) -> dict[Any, float] | None:
    if isinstance(observed, Mapping | pd.Series):
        grades = dict(observed.items())
    elif (values := read_cell(observed, None if "?" in domain else "?")) is not None:
        grades = dict.fromkeys(values, 1.0)
    else:
        return None
    for value, degree in grades.items():
        if value not in domain:
            raise not_found(f"value of {name!r}", value, domain)
        if not (isinstance(degree, Real) and 0 <= float(degree) <= 1):
            raise InputError(
                f"The evidence gives {name!r} = {value!r} the degree {degree!r}. "
                "A degree is a number from 0 to 1."
            )
    return grades
