"""Nested dataclasses and arrays as one NumPy archive, with no pickle."""

import io
import json
import zipfile
import zlib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np

from geoposs.errors import InputError

#: For a class that is no dataclass: how to turn it into plain data, and back.
Codecs = Mapping[type, tuple[Callable[[Any], Any], Callable[[Any], Any]]]


def pack(thing: Any, codecs: Codecs) -> bytes:
    arrays: dict[str, Any] = {}

    def plain(part: Any) -> Any:
        if isinstance(part, np.ndarray):
            arrays[name := f"array_{len(arrays)}"] = part
            return {"$array": name}
        if type(part) in codecs:
            return {"$class": type(part).__name__, "$data": codecs[type(part)][0](part)}
        if is_dataclass(part):
            held = {field.name: getattr(part, field.name) for field in fields(part)}
            return {"$class": type(part).__name__, "$data": held}
        return part.item() if isinstance(part, np.generic) else str(part)

    text = json.dumps(thing, default=plain).encode()
    archive = io.BytesIO()
    np.savez(archive, outline=np.frombuffer(zlib.compress(text, 1), np.uint8), **arrays)
    return archive.getvalue()


def unpack(packed: bytes, classes: Iterable[type], codecs: Codecs, source: str) -> Any:
    """Restore what `pack` gave. Only the `classes` and `codecs` named can be built."""
    kinds = {kind.__name__: kind for kind in [*classes, *codecs]}

    def built(part: dict[str, Any]) -> Any:
        if part.keys() == {"$array"}:
            return arrays[part["$array"]]
        if part.keys() == {"$class", "$data"}:
            kind, held = kinds[part["$class"]], part["$data"]
            return codecs[kind][1](held) if kind in codecs else kind(**held)
        return part

    try:
        with np.load(io.BytesIO(packed), allow_pickle=False) as arrays:
            return json.loads(zlib.decompress(arrays["outline"]), object_hook=built)
    except (KeyError, TypeError, ValueError, OSError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{source} is damaged. Value the streets again.") from error
