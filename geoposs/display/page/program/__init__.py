"""The page's JavaScript. Its files become one module, so each can use those before it."""

from importlib.resources import files

_PARTS = (
    "words",
    "typing",
    "places",
    "sizes",
    "views",
    "tiles",
    "map",
    "charts",
    "card",
    "names",
    "search",
    "lists",
    "main",
)


def program() -> str:
    folder = files(__name__) / "templates"
    return "\n".join((folder / f"{part}.js").read_text("utf-8") for part in _PARTS)
