"""Where a layer's rows are: in memory, or in GeoParquet files that are read tile by tile."""

import hashlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial, reduce
from pathlib import Path
from typing import Any, Protocol

import geopandas as gpd
import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import shapely
from pyproj import CRS, Transformer

from geoposs.errors import InputError
from geoposs.io.files import PathLike
from geoposs.metrics.kernels.lines import shapes
from geoposs.metrics.layers.cleaning import CLEAN_COLUMNS, clean, rows_for, settle
from geoposs.metrics.layers.coverage import outposts
from geoposs.metrics.layers.tally import Tally
from geoposs.streets.crs import align, require_crs


class Source(Protocol):
    """A layer, or the part of one that a tile needs. Small enough to send to a worker."""

    def within(self, box: np.ndarray) -> "Source": ...

    def for_builtins(self) -> "Source": ...

    def fingerprint(self) -> str: ...

    def load(self) -> Any: ...


@dataclass
class Survey:
    """What must be known of a whole layer before any tile is measured."""

    tally: Tally = field(default_factory=Tally)
    features: dict[str, int] = field(default_factory=dict)  # by need, like the next
    outposts: dict[str, np.ndarray] = field(default_factory=dict)
    widest: float = 0.0

    @classmethod
    def of(cls, layer: gpd.GeoDataFrame, tally: Tally, needs: list[str]) -> "Survey":
        geometry = shapes(layer)
        survey = cls(tally, widest=shapely.length(geometry).max(initial=0) / 2)
        everywhere = outposts(geometry)
        for need in needs:
            rows = rows_for(need, layer)
            survey.features[need] = int(rows.sum())
            survey.outposts[need] = everywhere if rows.all() else outposts(geometry[rows])
        return survey

    def __add__(self, other: "Survey") -> "Survey":
        return Survey(
            self.tally + other.tally,
            {need: count + other.features[need] for need, count in self.features.items()},
            {need: np.vstack([xy, other.outposts[need]]) for need, xy in self.outposts.items()},
            max(self.widest, other.widest),
        )


def overlapping(bounds: np.ndarray, box: np.ndarray) -> np.ndarray:
    west, south, east, north = bounds.T
    return (east >= box[0]) & (north >= box[1]) & (west <= box[2]) & (south <= box[3])


def digest_of(path: PathLike) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@dataclass(frozen=True, eq=False)
class InMemory:
    name: str
    frame: gpd.GeoDataFrame

    @cached_property
    def bounds(self) -> np.ndarray:
        return shapely.bounds(shapes(self.frame))

    def within(self, box: np.ndarray) -> "InMemory":
        return replace(self, frame=self.frame[overlapping(self.bounds, box)])

    def for_builtins(self) -> "InMemory":
        columns = [*CLEAN_COLUMNS.get(self.name, []), self.frame.active_geometry_name]
        return replace(self, frame=self.frame[columns])

    def fingerprint(self) -> str:
        digest = hashlib.sha256(b"".join(shapely.to_wkb(shapes(self.frame))))
        for column in CLEAN_COLUMNS.get(self.name, []):
            digest.update(pd.util.hash_pandas_object(self.frame[column], index=False).to_numpy())
        return digest.hexdigest()

    def load(self) -> gpd.GeoDataFrame:
        return self.frame.reset_index(drop=True)


@dataclass(frozen=True, eq=False)
class Partition:
    path: Path
    digest: str
    bounds: np.ndarray
    crs: CRS
    has_boxes: bool


@dataclass(frozen=True, eq=False)
class OnDisk:
    name: str
    crs: CRS
    partitions: list[Partition]
    box: np.ndarray

    def within(self, box: np.ndarray) -> "OnDisk":
        near = [part for part in self.partitions if overlapping(part.bounds, box)]
        # A tile that no file touches still needs the layer's columns.
        return replace(self, partitions=near or self.partitions[:1], box=box)

    def for_builtins(self) -> "OnDisk":
        return self

    def fingerprint(self) -> str:
        return f"{self.box.tolist()} {sorted(part.digest for part in self.partitions)}"

    def load(self) -> gpd.GeoDataFrame:
        frames = [self._read(part) for part in self.partitions]
        return settle(self.name, pd.concat(frames, ignore_index=True), Tally())

    def _read(self, part: Partition) -> gpd.GeoDataFrame:
        if digest_of(part.path) != part.digest:
            raise InputError(f"{part.path} changed while it was being measured. Run again.")
        box = np.clip(self.box, np.tile(part.bounds[:2], 2), np.tile(part.bounds[2:], 2))
        to_file = Transformer.from_crs(self.crs, part.crs, always_xy=True)
        file_box = to_file.transform_bounds(*(box + np.array([-100, -100, 100, 100])))
        raw = gpd.read_parquet(part.path, bbox=file_box if part.has_boxes else None)
        raw = raw[overlapping(shapely.bounds(shapes(raw)), np.array(file_box))]
        layer, _ = clean(self.name, raw, self.crs)
        return InMemory(self.name, layer).within(self.box).frame


Mapper = Callable[[Callable[[Any], Any], list[Any]], Iterable[Any]]


def open_layer(
    name: str, given: Any, streets: gpd.GeoDataFrame, needs: list[str], run_each: Mapper
) -> tuple[Source, Survey]:
    """Clean and survey a frame, or every GeoParquet file under a path."""
    if isinstance(given, gpd.GeoSeries):
        given = gpd.GeoDataFrame(geometry=given)
    if not hasattr(given, "__fspath__") and not isinstance(given, str):
        require_crs(given, name)
        layer, tally = clean(name, given, streets.crs)
        if len(layer) and not _reaches(layer.total_bounds, streets):
            align(given, streets, name)
        return InMemory(name, layer), Survey.of(layer, tally, needs)

    read = partial(_survey_file, name=name, crs=streets.crs, needs=needs)
    partitions, surveys = zip(*run_each(read, _parquet_files(name, Path(given))), strict=True)
    filled = [part for part in partitions if np.isfinite(part.bounds).all()]
    if filled and not any(_reaches(part.bounds, streets) for part in filled):
        align(gpd.read_parquet(filled[0].path), streets, name)
    everywhere = np.array([-np.inf, -np.inf, np.inf, np.inf])
    return OnDisk(name, streets.crs, filled, everywhere), reduce(Survey.__add__, surveys)


def _reaches(bounds: np.ndarray, streets: gpd.GeoDataFrame) -> bool:
    return bool(overlapping(bounds, streets.total_bounds))


def _parquet_files(name: str, path: Path) -> list[Path]:
    found = sorted(path.rglob("*.*parquet")) if path.is_dir() else [path]
    found = [file.resolve() for file in found if file.is_file() and not file.name.startswith(".")]
    if not found:
        raise InputError(
            f"There is no GeoParquet file at {path}, given for the {name} layer. Give a "
            ".parquet file, a folder of them, or a GeoDataFrame."
        )
    return found


def _survey_file(path: Path, *, name: str, crs: CRS, needs: list[str]) -> tuple[Partition, Survey]:
    try:
        digest, raw = digest_of(path), gpd.read_parquet(path)
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot read {path}, given for the {name} layer, as GeoParquet: {error} "
            "Read other formats with geopandas.read_file, and pass the frame."
        ) from error
    file_crs = require_crs(raw, f"{name} ({path})")
    layer, tally = clean(name, raw, crs)
    has_boxes = b'"covering"' in pq.read_schema(path).metadata[b"geo"]
    partition = Partition(path, digest, layer.total_bounds, file_crs, has_boxes)
    return partition, Survey.of(layer, tally, needs)
