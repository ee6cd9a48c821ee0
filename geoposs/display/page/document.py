"""The HTML, filled so that whatever users wrote stays text."""

import base64
import hashlib
from functools import cache
from typing import Any

import jinja2

from geoposs.display.legends import CATEGORY_COLOURS, UNCERTAINTY_RAMP, VALUE_RAMP
from geoposs.display.page.base_map import BaseMap
from geoposs.display.page.library import library
from geoposs.display.page.packing import pack
from geoposs.display.page.program import program
from geoposs.display.wording import number, percent
from geoposs.language import ENGLISH, catalogue, current, formatted, say, say_count, translated

_COLOURS = {
    "value": VALUE_RAMP,
    "range": UNCERTAINTY_RAMP,
    # Purple and orange, since on this map blue is water.
    "signed": ["#45197f", "#7d5cb5", "#b3a0d8", "#8a857d", "#f2b266", "#dd7a14", "#9c4306"],
    "kinds": CATEGORY_COLOURS,
}


def document(data: dict[str, Any], words: dict[str, Any], *, tiles: BaseMap | None = None) -> str:
    """The page. Its program reads `data`, and its templates read `words`.

    The browser is told to run that program alone, and to reach no server but that of `tiles`.
    """
    script = program()
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    server = tiles.server if tiles else ""
    policy = (
        f"default-src 'none'; script-src 'sha256-{digest}' blob:; worker-src blob: data:; "
        f"style-src 'unsafe-inline'; img-src data: blob: {server}; connect-src blob: {server}; "
        "base-uri 'none'; form-action 'none'"
    )
    data = data | {"colours": _COLOURS, "tiles": tiles and tiles.address}
    packed = pack(data | {"messages": _messages(script)})
    template = _environment().get_template("page.html")
    return template.render(
        words, language=current(), policy=policy, data=packed, script=script, library=library()
    )


def _messages(script: str) -> dict[str, Any]:
    """The translations of what the program says. A message with a count has one for each plural."""
    messages: Any = () if current() == ENGLISH else catalogue(current())
    found = {each.id[0] if each.pluralizable else each.id: each.string for each in messages}
    return {key: text for key, text in found.items() if key and f'"{key}"' in script}


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("geoposs.display.page"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"number": number, "percent": percent, "formatted": formatted}
    environment.globals |= {"say": say, "say_count": say_count, "translated": translated}
    return environment
