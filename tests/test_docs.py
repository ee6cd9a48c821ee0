import re
import runpy
from functools import cached_property
from pathlib import Path

import pytest

import geoposs
from geoposs.accessor import PossAccessor

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_column_reference_is_current():
    script = runpy.run_path(ROOT / "docs" / "make_columns.py")
    assert script["PAGE"].read_text(encoding="utf-8") == script["page"]()


def test_the_reference_names_everything_public():
    reference = (ROOT / "docs" / "reference.md").read_text(encoding="utf-8")
    members = [*vars(PossAccessor), *vars(geoposs.Valuation)]
    members = [
        name
        for name in members
        if not isinstance(getattr(geoposs.Valuation, name, None), cached_property)
    ]
    methods = [name for name in members if not name.startswith("_")]
    names = [*geoposs.__all__, *geoposs.possibility.__all__, *methods]
    assert [name for name in names if not re.search(rf"`{name}\b", reference)] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
