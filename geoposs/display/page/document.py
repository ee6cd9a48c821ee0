"""The HTML, filled so that whatever users wrote stays text."""

import base64
import hashlib
from functools import cache
from typing import Any

import jinja2

from geoposs.display.legends import CATEGORY_COLOURS, SIGNED_RAMP, UNCERTAINTY_RAMP, VALUE_RAMP
from geoposs.display.page.base_map import BaseMap
from geoposs.display.page.library import library
from geoposs.display.page.packing import pack
from geoposs.display.page.program import program
from geoposs.display.wording import number, percent

_COLOURS = {
    "value": VALUE_RAMP,
    "range": UNCERTAINTY_RAMP,
    "signed": SIGNED_RAMP,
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
    packed = pack(data | {"colours": _COLOURS, "tiles": tiles and tiles.address})
    template = _environment().get_template("page.html")
    return template.render(words, policy=policy, data=packed, script=script, library=library())


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("geoposs.display.page"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"number": number, "percent": percent, "thousands": "{:,}".format}
    return environment
