"""What pyproject.toml declares is what the package uses."""

import ast
import os
import sys
import tomllib
from importlib.metadata import version
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.version import Version

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
EXTRAS = PROJECT["optional-dependencies"]
FOR_USERS = ["dask", "download", "learners", "terrain"]
REQUIRED = [Requirement(text) for text in PROJECT["dependencies"]]
OPTIONAL = [Requirement(text) for extra in FOR_USERS for text in EXTRAS[extra]]
# The distributions whose name is not that of their module.
PROVIDERS = {
    "distributed": "dask",
    "mpl_toolkits": "matplotlib",
    "python_calamine": "python-calamine",
    "sklearn": "scikit-learn",
}


def distributions(modules):
    tops = {module.partition(".")[0] for module in modules} - {"geoposs", *sys.stdlib_module_names}
    return {PROVIDERS.get(top, top) for top in tops}


@pytest.fixture(scope="module")
def nodes():
    files = (ROOT / "geoposs").rglob("*.py")
    return [node for file in files for node in ast.walk(ast.parse(file.read_bytes()))]


def test_the_dependencies_are_exactly_what_is_imported(nodes):
    modules = [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    modules += [each.name for node in nodes if isinstance(node, ast.Import) for each in node.names]
    modules += ["maplibre"]  # the report reads its script, and imports nothing from it
    modules += ["global-land-mask"]  # likewise, only its data file is read
    assert distributions(modules) == {each.name for each in REQUIRED}


def test_each_optional_import_names_the_extra_that_brings_it(nodes):
    asked = {}
    for node in nodes:
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "import_extra":
            module, extra = (argument.value for argument in node.args)
            asked.setdefault(extra, set()).update(distributions([module]))
    required = {each.name for each in REQUIRED}
    declared = {extra: {Requirement(text).name for text in EXTRAS[extra]} for extra in FOR_USERS}
    assert {extra: names - required for extra, names in asked.items()} == declared


def test_the_manual_names_every_extra():
    page = (ROOT / "docs" / "install.md").read_text(encoding="utf-8")
    assert [extra for extra in EXTRAS if f"| `{extra}` |" not in page] == []


@pytest.mark.skipif("GEOPOSS_LOWEST" not in os.environ, reason="for the job at the lowest versions")
def test_the_declared_floors_can_be_installed_together():
    floors = {
        each.name: Version(bound.version)
        for each in REQUIRED + OPTIONAL
        for bound in each.specifier
        if bound.operator in (">=", "==")
    }
    assert {each.name: Version(version(each.name)) for each in REQUIRED + OPTIONAL} == floors
