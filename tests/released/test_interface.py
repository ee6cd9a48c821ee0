"""A program written against a release keeps working: its names, options and flags all remain.

Run this file with a release installed to print that release's ``interface.json``.
"""

import inspect
import json
from pathlib import Path

import geopandas as gpd
import pytest
import typer

import geoposs
from geoposs.cli import app

RELEASES = sorted(Path(__file__).parent.glob("*/interface.json"))
MODULES = (geoposs, geoposs.possibility, geoposs.metrics, geoposs.graphs)
PLAIN = (bool, int, float, str, type(None))


def arguments(function):
    """Each argument's place (None if keyword-only) and, where it is plain, its default."""
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return {}
    return {
        each.name: {"place": None if each.kind is each.KEYWORD_ONLY else place}
        | {"required": each.default is each.empty}
        | ({"default": each.default} if isinstance(each.default, PLAIN) else {})
        for place, each in enumerate(parameters)
        if each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL)
    }


def members(owner):
    """What a class of ours defines, or inherits from another of ours."""
    ours = [base for base in owner.__mro__ if base.__module__.startswith("geoposs")]
    names = {name for base in ours for name in [*vars(base), *inspect.get_annotations(base)]}
    return sorted(name for name in names if name[0] != "_" and not name.endswith("_request"))


def python_interface():
    accessor = gpd.GeoDataFrame(geometry=[]).poss
    found = {f"poss.{name}": arguments(getattr(accessor, name)) for name in members(type(accessor))}
    for module in MODULES:
        for name in module.__all__:
            thing, path = getattr(module, name), f"{module.__name__}.{name}"
            found[path] = arguments(thing)
            for member in members(thing) if inspect.isclass(thing) else []:
                found[f"{path}.{member}"] = arguments(getattr(thing, member, None))
    return found


def flags(command, path="geoposs"):
    found = {path: sorted(flag for each in command.params for flag in each.opts)}
    for name, below in getattr(command, "commands", {}).items():
        found |= flags(below, f"{path} {name}")
    return found


@pytest.fixture(params=RELEASES, ids=lambda path: path.parent.name)
def release(request):
    return json.loads(request.param.read_text(encoding="utf-8"))


def test_every_released_name_takes_its_released_arguments(release):
    today = python_interface()
    assert sorted(set(release["python"]) - set(today)) == []
    for name, released in release["python"].items():
        assert {key: today[name].get(key) for key in released} == released, name
        added = [key for key in today[name] if key not in released]
        assert [key for key in added if today[name][key]["required"]] == [], name


def test_every_released_command_takes_its_released_flags(release):
    today = flags(typer.main.get_command(app))
    for command, released in release["commands"].items():
        assert sorted(set(released) - set(today[command])) == [], command


def test_every_released_metric_can_still_be_measured(release):
    assert sorted(set(release["metrics"]) - set(geoposs.metrics.catalogue().index)) == []


if __name__ == "__main__":
    interface = {
        "python": python_interface(),
        "commands": flags(typer.main.get_command(app)),
        "metrics": list(geoposs.metrics.catalogue().index),
    }
    print(json.dumps(interface, sort_keys=True))
