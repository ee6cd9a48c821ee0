"""Every example in a docstring runs."""

import doctest
import importlib
import inspect
import re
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
    given = (
        request.getfixturevalue("shared")
        if name.startswith(("geoposs.valuation", "geoposs.display"))
        else {}
    )
    outcome = doctest.testmod(
        importlib.import_module(name), extraglobs=given, optionflags=doctest.NORMALIZE_WHITESPACE
    )
    assert outcome.attempted > 0
    assert outcome.failed == 0


def public_functions():
    owners = [geoposs, geoposs.graphs, geoposs.metrics, geoposs.possibility]
    public = [getattr(owner, name) for owner in owners for name in owner.__all__]
    for owner in (geoposs.PossAccessor, geoposs.Valuation):
        public += [getattr(owner, name) for name in vars(owner) if not name.startswith("_")]
    return [each for each in public if inspect.isfunction(each)]


def test_every_public_function_has_an_example():
    assert [each.__name__ for each in public_functions() if ">>>" not in (each.__doc__ or "")] == []


def test_every_public_function_names_its_parameters():
    unnamed = [
        (each.__name__, name)
        for each in public_functions()
        for name in inspect.signature(each).parameters.keys() - {"streets", "valuation"}
        if not re.search(rf"\b{name}\b", each.__doc__.partition(">>>")[0])
    ]
    assert unnamed == []
