import doctest
import importlib

import pytest

MODULES = [
    *("io.files", "io.layers.reading", "io.osm.extract", "io.sales.account", "io.sales.reading"),
    *("io.tables.dates", "io.tables.numbers", "io.tables.reading", "streets.segmentation"),
]


@pytest.mark.parametrize("name", MODULES)
def test_docstring_examples(name):
    outcome = doctest.testmod(importlib.import_module(f"geoposs.{name}"))
    assert outcome.attempted > 0
    assert outcome.failed == 0
