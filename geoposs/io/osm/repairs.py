"""What GDAL misreads in an extract: an editor's deletions, Overpass's forms, and clipped ways."""

import bz2
import gzip
import shutil
import tempfile
from collections.abc import Iterator
from itertools import count, groupby
from pathlib import Path
from typing import IO, Any
from xml.etree.ElementTree import Element, iterparse
from xml.sax.saxutils import quoteattr

import geopandas as gpd
import shapely

from geoposs.errors import warn

# Ids above these stand for an editor's negative ones, and for parts that came with none.
_EDITED, _UNNAMED = 2**48, 2**49


def opened(file: Path) -> Any:
    """The bytes of an extract, unpacked if its name says that it is packed."""
    unpacking = {".gz": gzip.open, ".bz2": bz2.open}
    return unpacking.get(file.suffix.lower(), open)(file, "rb")  # type: ignore[operator]


def rewrite_xml(file: Path, target: Path) -> Path:
    """Write an XML extract again as nodes, ways and relations in order, less the deleted ones."""
    with (
        target.open("w", encoding="utf-8") as nodes,
        tempfile.TemporaryFile("w+", encoding="utf-8") as ways,
        tempfile.TemporaryFile("w+", encoding="utf-8") as relations,
    ):
        nodes.write('<?xml version="1.0" encoding="UTF-8"?>\n<osm version="0.6">\n')
        writer = _Writer(nodes, ways, relations)
        for element in _elements(file):
            if element.get("action") != "delete" and element.get("visible") != "false":
                getattr(writer, element.tag)(element)
        writer.finish()
        for part in (ways, relations):
            part.seek(0)
            shutil.copyfileobj(part, nodes)
        nodes.write("</osm>\n")
    return target


def _elements(file: Path) -> Iterator[Element]:
    with opened(file) as stream:
        events = iterparse(stream, ("start", "end"))
        _, root = next(events)
        for event, element in events:
            if event == "end" and element.tag in ("node", "way", "relation"):
                yield element
                root.clear()


class _Writer:
    """Overpass lists elements twice, and with ``out geom`` puts coordinates inside the ways."""

    def __init__(self, nodes: IO[str], ways: IO[str], relations: IO[str]) -> None:
        self._files = {"node": nodes, "way": ways, "relation": relations}
        self._written: dict[str, set[int]] = {kind: set() for kind in self._files}
        self._inner_nodes: dict[int, tuple[str, str]] = {}
        self._inner_ways: dict[int, str] = {}
        self._unnamed: dict[tuple[str, str], int] = {}
        self._numbers = count(_UNNAMED)

    def node(self, node: Element) -> None:
        if "lat" in node.attrib:
            self._node(_node_id(node.attrib["id"]), node.attrib["lat"], node.attrib["lon"], node)

    def way(self, way: Element) -> None:
        self._write("way", int(way.attrib["id"]), "", self._references(way) + _tags(way))

    def relation(self, relation: Element) -> None:
        members = ""
        for member in relation.iterfind("member[@type='way']"):
            way, role = int(member.attrib["ref"]), quoteattr(member.get("role", ""))
            members += f'<member type="way" ref="{way}" role={role}/>'
            if len(member):
                self._inner_ways[way] = self._references(member)
        self._write("relation", int(relation.attrib["id"]), "", members + _tags(relation))

    def finish(self) -> None:
        for number, references in self._inner_ways.items():
            self._write("way", number, "", references)
        for number, place in self._inner_nodes.items():
            self._node(number, *place, Element("node"))

    def _references(self, way: Element) -> str:
        numbers = []
        for node in way.iterfind("nd"):
            place = (node.get("lat", ""), node.get("lon", ""))
            if "ref" in node.attrib:
                numbers.append(_node_id(node.attrib["ref"]))
            else:
                numbers.append(self._unnamed.setdefault(place, next(self._numbers)))
            if all(place):
                self._inner_nodes[numbers[-1]] = place
        return "".join(f'<nd ref="{number}"/>' for number in numbers)

    def _node(self, number: int, lat: str, lon: str, node: Element) -> None:
        self._write("node", number, f' lat="{float(lat):.7f}" lon="{float(lon):.7f}"', _tags(node))

    def _write(self, kind: str, number: int, attributes: str, content: str) -> None:
        if number not in self._written[kind]:
            self._written[kind].add(number)
            self._files[kind].write(f'<{kind} id="{number}"{attributes}>{content}</{kind}>\n')


def _node_id(text: str) -> int:
    return number if (number := int(text)) >= 0 else _EDITED - number


def _tags(element: Element) -> str:
    tags = (map(quoteattr, (tag.get("k", ""), tag.get("v", ""))) for tag in element.iterfind("tag"))
    return "".join(f"<tag k={key} v={value}/>" for key, value in tags)


def cut_at_gaps(
    lines: gpd.GeoDataFrame, file: Path, file_format: str, keys: list[str]
) -> gpd.GeoDataFrame:
    """Cut the ways that leave the extract and come back, which GDAL joins with a straight line."""
    import osmium

    ways = (
        osmium.FileProcessor(
            osmium.io.File(str(file), file_format), osmium.osm.NODE | osmium.osm.WAY
        )
        .with_locations()
        .with_filter(osmium.filter.EntityFilter(osmium.osm.WAY))
        .with_filter(osmium.filter.KeyFilter(*keys))
    )
    factory, pieces = osmium.geom.WKBFactory(), {}
    for way in ways:
        try:
            factory.create_linestring(way)  # type: ignore[arg-type]
        except (osmium.InvalidLocationError, RuntimeError):
            runs = groupby(way.nodes, key=lambda node: node.location.valid())  # type: ignore[union-attr]
            known = [[(node.lon, node.lat) for node in run] for valid, run in runs if valid]
            if len(known) > 1:
                pieces[str(way.id)] = shapely.MultiLineString(
                    [run for run in known if len(run) > 1]
                )
    clipped = lines["osm_id"].isin(pieces)
    if not clipped.any():
        return lines
    warn(f"The extract lacks the middle of {clipped.sum():,} way(s), which were kept in pieces.")
    lines = lines.copy()
    lines.loc[clipped, "geometry"] = [pieces[way] for way in lines["osm_id"][clipped]]
    return lines.explode(ignore_index=True)
