"""A page as an object that notebooks show."""

import os
from html import escape
from typing import BinaryIO, Self

from geoposs.io.files import PathLike, replacing


class Explorer:
    """The interactive map. A notebook shows it, and `save` writes it as one HTML file.

    Its methods are those by which a `folium.Map` is shown and saved.
    """

    def __init__(self, html: str) -> None:
        self._html = html

    def save(self, outfile: PathLike | BinaryIO, close_file: bool = True) -> None:
        """Write the page to a path, or to an open binary file."""
        if isinstance(outfile, str | os.PathLike):
            with replacing(outfile) as draft:
                draft.write_bytes(self._html.encode())
        else:
            outfile.write(self._html.encode())
            if close_file:
                outfile.close()

    def get_root(self) -> Self:
        return self

    def render(self) -> str:
        """The page's HTML."""
        return self._html

    def _repr_html_(self) -> str:
        return (
            f'<iframe title="Map of the streets" srcdoc="{escape(self._html)}" allowfullscreen '
            'style="width: 100%; height: 720px; border: 0"></iframe>'
        )
