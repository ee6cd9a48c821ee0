"""Every example in a docstring runs."""

import doctest
import importlib
from pathlib import Path

import pytest

import geoposs

PACKAGE = Path(geoposs.__file__).parent
MODULES = [
    ".".join(("geoposs", *path.relative_to(PACKAGE).with_suffix("").parts)).removesuffix(
        ".__init__"
    )
    for path in sorted(PACKAGE.rglob("*.py"))
    if ">>>" in path.read_text(encoding="utf-8")
]


@pytest.fixture(scope="module")
def shared(town):
    """What the example of `Valuation` sets up for those of its methods."""
    valuation = town.streets.poss.measure(**town.layers).poss.value(town.sales)
    return {"geoposs": geoposs, "town": town, "valuation": valuation}


@pytest.mark.filterwarnings("ignore::geoposs.GeopossWarning")
@pytest.mark.parametrize("name", MODULES)
def test_the_examples_run(name, request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    given = request.getfixturevalue("shared") if name.startswith("geoposs.valuation") else {}
    outcome = doctest.testmod(
        importlib.import_module(name), extraglobs=given, optionflags=doctest.NORMALIZE_WHITESPACE
    )
    assert outcome.attempted > 0
    assert outcome.failed == 0
