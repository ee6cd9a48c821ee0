"""The JSON file that holds a network."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from geoposs.errors import InputError
from geoposs.graphs.data.attributes import Domains, as_domains
from geoposs.graphs.data.bins import Bins
from geoposs.graphs.data.factor import Factor
from geoposs.graphs.inference.notes import Notes
from geoposs.io.files import PathLike, replacing

FORMAT = "geoposs.graphs.network"
VERSION = 1


def write(
    path: PathLike, factors: Sequence[Factor], directed: bool, domains: Domains, notes: Notes
) -> None:
    plain = {_plain(name): list(map(_plain, values)) for name, values in domains.items()}
    # Two values could share a text, and such a file would never load.
    as_domains(plain)
    document: dict[str, Any] = {
        "format": FORMAT,
        "version": VERSION,
        "kind": factors[0].kind,
        "directed": directed,
        "attributes": [{"name": name, "values": values} for name, values in plain.items()],
        "factors": [
            {"attributes": list(map(_plain, factor.attributes)), "values": factor.values.tolist()}
            for factor in factors
        ],
    }
    # Notes are optional keys, which a reader that does not know them can pass over.
    for name, entry in zip(domains, document["attributes"], strict=True):
        if name in notes.labels:
            entry["label"] = notes.labels[name]
        if name in notes.bins:
            entry |= {"edges": notes.bins[name].edges, "unit": notes.bins[name].unit}
    if notes.description:
        document["description"] = notes.description
    if notes.stability:
        document["stability"] = [[*map(_plain, edge), x] for edge, x in notes.stability.items()]
    with replacing(path) as draft:
        draft.write_text(json.dumps(document, ensure_ascii=False) + "\n", encoding="utf-8")


@contextmanager
def reading(path: PathLike) -> Iterator[tuple[list[Factor], bool, list[Any], Notes]]:
    """Yield a file's factors, direction, attributes and notes; faults in them name the file."""
    document = _document(path)
    try:
        domains = {entry["name"]: entry["values"] for entry in document["attributes"]}
        factors = [
            Factor(
                entry["values"],
                {name: domains[name] for name in entry["attributes"]},
                kind=document["kind"],
            )
            for entry in document["factors"]
        ]
        yield factors, bool(document["directed"]), list(domains), _notes(document)
    except (KeyError, TypeError, ValueError) as error:
        cause = f"It lacks {error}." if isinstance(error, KeyError) else f"{error}"
        raise InputError(f"{path} is damaged; save the network again. {cause}") from error


def _notes(document: dict[str, Any]) -> Notes:
    entries = {entry["name"]: entry for entry in document["attributes"]}
    bins = {
        name: Bins(tuple(entry["values"]), tuple(map(float, entry["edges"])), str(entry["unit"]))
        for name, entry in entries.items()
        if "edges" in entry
    }
    labels = {name: str(entry["label"]) for name, entry in entries.items() if "label" in entry}
    shares = {(parent, child): float(x) for parent, child, x in document.get("stability", [])}
    return Notes(bins, labels, shares, str(document.get("description", "")))


def _document(path: PathLike) -> dict[str, Any]:
    remedy = "Give a file written by Network.save or by `geoposs graph learn`."
    try:
        document = json.loads(Path(path).read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. {remedy}") from error
    except ValueError as error:
        raise InputError(f"{path} is not JSON ({error}). {remedy}") from error
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError(f"{path} does not hold a network. {remedy}")
    if document.get("version") not in range(1, VERSION + 1):
        raise InputError(
            f"{path} has format version {document.get('version')!r}, and this geoposs reads "
            f"up to version {VERSION}. Upgrade geoposs."
        )
    return document


def _plain(value: Any) -> Any:
    value = value.item() if hasattr(value, "item") else value
    return value if isinstance(value, str | int | float) else str(value)
