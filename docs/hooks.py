"""MkDocs hooks that add the README, the notebooks, and a reference made from the docstrings."""

import importlib
import re
from pathlib import Path

from mkdocs.plugins import event_priority
from mkdocs.structure.files import File

from geoposs import PossAccessor

ROOT = Path(__file__).parents[1]
MODULES = ("geoposs", "geoposs.metrics", "geoposs.possibility", "geoposs.graphs")


def reference(title: str, owner: object, names: list[str]) -> str:
    entries = [f"# {title}"]
    for name in names:
        found = getattr(owner, name)
        if hasattr(found, "__qualname__") and found is not PossAccessor:
            entries.append(
                f"::: {found.__module__}.{found.__qualname__}\n"
                f"    options: {{heading: {name}, toc_label: {name}}}"
            )
    return "\n\n".join(entries)


def front_page() -> str:
    """The README, with its links as a page of the manual would write them."""
    text = (ROOT / "README.md").read_text(encoding="utf-8")
    return re.sub(r"\]\((?!docs/|http|#)", "](../", text).replace("](docs/", "](")


@event_priority(100)  # before the plugin that runs the notebooks
def on_files(files, config):
    files.append(File.generated(config, "index.md", content=front_page()))
    for notebook in sorted(ROOT.glob("examples/*.ipynb")):
        files.append(File(f"examples/{notebook.name}", str(ROOT), config.site_dir, False))
    methods = [name for name in vars(PossAccessor) if not name.startswith("_")]
    pages = {"accessor": reference("streets.poss", PossAccessor, methods)}
    for name in MODULES:
        module = importlib.import_module(name)
        pages[name.rpartition(".")[2]] = reference(name, module, module.__all__)
    for name, text in pages.items():
        files.append(File.generated(config, f"reference/{name}.md", content=text))


def on_page_markdown(markdown, **_):
    """The pages link to the repository's files, of which the site holds only the notebooks."""
    markdown = markdown.replace("](../examples/", "](examples/")
    return re.sub(r"\[([^\]]+)\]\(\.\./[^)]+\)", r"\1", markdown)
