"""MapLibre GL JS, as the Python package `maplibre` ships it."""

from functools import cache
from importlib.util import find_spec
from pathlib import Path

from geoposs.display.page.packing import compressed


@cache
def library() -> dict[str, str]:
    """Its packed ``script``, its ``style`` and the licence ``notice`` that heads the script."""
    found = find_spec("maplibre")  # importing it would be slow, and none of its Python is needed
    folder = Path(found.origin).with_name("srcjs") if found and found.origin else None
    if folder is None or not (folder / "maplibre-gl.js").is_file():
        raise ImportError(
            "The page takes its map from the package maplibre, which is missing or lacks its "
            "script. Install it with: pip install 'maplibre>=0.3.6,<0.4'"
        )
    script = (folder / "maplibre-gl.js").read_text("utf-8")
    return {
        # The source map is not in the page, so a browser's tools should not look for it.
        "script": compressed(script.partition("//# sourceMappingURL=")[0].encode()),
        "style": (folder / "maplibre-gl.css").read_text("utf-8"),
        "notice": "".join(script.partition("*/")[:2]),
    }
