"""A program written against a release keeps working: what is gone is in the changelog.

Run this file with a release installed to print that release's ``interface.json``.
"""

import inspect
import json
import re
from pathlib import Path

import geopandas as gpd
import pytest
import typer

import geoposs
from geoposs.cli import app

RELEASES = sorted(Path(__file__).parent.glob("*/interface.json"))
MODULES = (geoposs, geoposs.possibility, geoposs.metrics, geoposs.graphs)
CHANGELOG = (Path(__file__).parents[2] / "CHANGELOG.md").read_text(encoding="utf-8")
# No manual has shown how to construct these.
MADE_FOR_YOU = ("geoposs.Model", "geoposs.Valuation")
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


def unannounced(*changes):
    """Those changes, each some names, that no one line of the changelog has all in code."""
    lines = [" ".join(re.findall(r"`([^`]+)`", line)) for line in CHANGELOG.splitlines()]
    words = [set(re.findall(r"[\w-]+", line)) for line in lines]
    return sorted(names for names in changes if not any(set(names) <= each for each in words))


def test_every_released_name_takes_its_released_arguments(release):
    today, changes = python_interface(), set()
    for name, released in release["python"].items():
        *_, owner, last = name.split(".")
        if name not in today:
            is_owner_gone = owner[0].isupper() and name.rpartition(".")[0] not in today
            changes.add((owner,) if is_owner_gone else (last,))
            continue
        if name in MADE_FOR_YOU:
            continue
        released = {key: was for key, was in released.items() if key != "self"}
        changes |= {(last, key) for key in released if today[name].get(key) != released[key]}
        added = [key for key, now in today[name].items() if now["required"] and now["place"] != 0]
        changes |= {(last, key) for key in added if key not in released}
    assert unannounced(*changes) == []


def test_every_released_command_takes_its_released_flags(release):
    today = flags(typer.main.get_command(app))
    gone = [set(released) - set(today[name]) for name, released in release["commands"].items()]
    assert unannounced(*((flag,) for flag in set().union(*gone))) == []


def test_every_released_metric_can_still_be_measured(release):
    assert sorted(set(release["metrics"]) - set(geoposs.metrics.catalogue().index)) == []


if __name__ == "__main__":
    interface = {
        "python": python_interface(),
        "commands": flags(typer.main.get_command(app)),
        "metrics": list(geoposs.metrics.catalogue().index),
    }
    print(json.dumps(interface, sort_keys=True))
