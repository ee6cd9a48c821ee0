"""A `Model` as JSON."""

import json
from pathlib import Path
from typing import Any

from geoposs.errors import GeopossError, InputError
from geoposs.io.files import PathLike, replacing
from geoposs.learning.familiarity import Seen
from geoposs.learning.storage import regressor_from_dict, regressor_to_dict
from geoposs.steps.model import Model
from geoposs.storage.migrations.model import migrated

FORMAT, VERSION = "geoposs-model", 3


def save_model(model: Model, path: PathLike) -> None:
    text = model_to_json(model)
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8")


def load_model(path: PathLike) -> Model:
    """Read a model that `Model.save` wrote.

    >>> import geoposs
    >>> town = geoposs.simulate_town(size=300)
    >>> streets = town.streets.poss.measure(**town.layers, metrics=["fabric_height"])
    >>> streets.poss.attach(town.sales).poss.fit().save("model.json")
    >>> geoposs.load_model("model.json").features
    ['fabric_height']
    """
    try:
        return model_from_json(Path(path).read_bytes(), str(path))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error


def model_to_json(model: Model) -> str:
    return json.dumps(
        {
            "format": FORMAT,
            "version": VERSION,
            "settings": model.settings,
            "scores": model.scores,
            "seen": model.seen,
            **regressor_to_dict(model.regressor),
        }
    )


def model_from_json(
    text: str | bytes, source: str, attached: dict[str, Any] | None = None
) -> Model:
    """`attached` is how the sales were ranked, if the model lies in a file that says so."""
    try:
        stored = json.loads(text)
        if stored["format"] != FORMAT:
            raise KeyError("format")
        if stored["version"] <= VERSION:
            stored = migrated(stored, attached or {})
            seen = [Seen(*entry) for entry in stored["seen"]]
            return Model(regressor_from_dict(stored), seen, stored["settings"], stored["scores"])
    except GeopossError:
        raise
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(
            f"{source} is not a geoposs model, or is damaged. Give a file written by "
            "model.save() or by `geoposs run --save-model`."
        ) from error
    raise InputError(
        f"{source} has model format {stored['version']}, and this geoposs reads up to {VERSION}. "
        "Upgrade geoposs."
    )
