"""The work folder: finished tiles, each filed under a hash of all that made it."""

import hashlib
import json
from functools import cache
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import shapely

from geoposs.errors import InputError, OutputError
from geoposs.io.files import PathLike, check_writable, replacing
from geoposs.metrics.engine.tiles import Tile

_FORMAT = 1


class Store:
    def __init__(self, folder: PathLike) -> None:
        self._folder = Path(folder) / "tiles"
        marker = self._folder / "format.json"
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise OutputError(
                f"Cannot use {folder} as a work folder: {error.strerror}. "
                "Choose a folder that you may write to."
            ) from error
        check_writable(marker)
        if not marker.exists():
            with replacing(marker) as draft:
                draft.write_text(json.dumps({"format": _FORMAT}))
        try:
            found = int(json.loads(marker.read_text())["format"])
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(f"{marker} is damaged. Delete it, or use another folder.") from error
        if found > _FORMAT:
            raise InputError(
                f"The work folder {folder} has format {found}, and this geoposs knows only up to "
                f"{_FORMAT}. Upgrade geoposs, or use another folder."
            )

    def path_for(self, tile: Tile) -> Path:
        described = {
            "code": _code_version(),
            "crs": tile.network.frame.crs.to_wkt(),
            "metrics": [metric.name for metric in tile.metrics],
            "streets": tile.network.fingerprint(),
            "layers": {name: layer.fingerprint() for name, layer in tile.layers.items()},
        }
        digest = hashlib.sha256(json.dumps(described, sort_keys=True).encode())
        for array in (tile.rows, *tile.covered.values()):
            digest.update(array.tobytes())
        return self._folder / f"{digest.hexdigest()[:32]}.parquet"


def read_tile(path: Path) -> np.ndarray | None:
    """Return a finished tile's values, or None if it is absent or damaged."""
    try:
        table = pq.read_table(path, page_checksum_verification=True)
    except (OSError, pa.ArrowException):
        return None
    return np.array([column.to_numpy() for column in table.columns])


def write_tile(path: Path, names: list[str], values: np.ndarray) -> None:
    table = pa.table(list(values), names, metadata={"geoposs_tile_format": str(_FORMAT)})
    with replacing(path) as draft:
        pq.write_table(table, draft, use_dictionary=False, write_page_checksum=True)


@cache
def _code_version() -> str:
    """Hash this package's own text, so that no edit or upgrade can be served old values."""
    package = Path(__file__).parents[1]
    digest = hashlib.sha256(f"{version('momepy')} {shapely.geos_version}".encode())
    for file in sorted([*package.rglob("*.py"), *package.rglob("*.toml")]):
        digest.update(file.read_bytes())
    return digest.hexdigest()
