"""Results to and from files."""

from geoposs._files import PathLike, replacing
from geoposs.pipeline.result import Result


def write_gpkg(result: Result, path: PathLike) -> None:
    with replacing(path) as draft:
        result.streets.to_file(draft, layer="streets", driver="GPKG")
