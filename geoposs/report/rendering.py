"""Templates filled so that whatever users wrote stays text."""

from functools import cache
from typing import Any

import jinja2

from geoposs.report.wording import number, percent


def render(template: str, **content: Any) -> str:
    return _environment().get_template(template).render(content)


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("geoposs.report"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"number": number, "percent": percent, "thousands": "{:,}".format}
    return environment
