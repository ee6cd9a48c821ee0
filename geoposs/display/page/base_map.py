"""The one thing that a page may fetch: the tiles of a base map."""

import re
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import xyzservices

from geoposs.errors import InputError
from geoposs.language import say


class BaseMap(NamedTuple):
    address: str
    credit: str

    @property
    def server(self) -> str:
        return "{0.scheme}://{0.netloc}".format(urlsplit(self.address))


def base_map(tiles: Any) -> BaseMap | None:
    """From an address, a provider of xyzservices, or the name of one."""
    if not tiles:
        return None
    try:
        if isinstance(tiles, str) and "://" not in tiles:
            name = "OpenStreetMap Mapnik" if tiles.lower() == "openstreetmap" else tiles
            tiles = xyzservices.providers.query_name(name)
        is_provider = isinstance(tiles, xyzservices.TileProvider)
        address = tiles.build_url() if is_provider else str(tiles).replace("{s}", "a")
    except ValueError as error:
        raise _unusable(tiles) from error
    if not re.fullmatch(r"https?://[\w.:-]+/\S*\{z\}\S*", address):
        raise _unusable(tiles)
    credit = tiles.attribution.replace("(C)", "©") if is_provider else urlsplit(address).hostname
    return BaseMap(address.replace("{r}", ""), say("base map: {credit}", credit=credit))


def _unusable(tiles: Any) -> InputError:
    return InputError(
        f"No base map can be drawn from tiles={getattr(tiles, 'name', tiles)!r}. Give a name such "
        "as 'OpenStreetMap', or an address such as 'https://tiles.example.org/{z}/{x}/{y}.png'."
    )
