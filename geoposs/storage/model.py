"""A `Model` as JSON."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from geoposs.errors import GeopossError, InputError
from geoposs.io.files import PathLike, replacing
from geoposs.lazy import Unloaded
from geoposs.learning.familiarity import Seen
from geoposs.steps.model import Model
from geoposs.storage.migrations.model import migrated

if TYPE_CHECKING:
    from geoposs.learning import storage as learners
    from geoposs.learning.regressor import PossibilisticRegressor
else:
    learners = Unloaded("learning.storage")

FORMAT, VERSION = "geoposs-model", 3


def save_model(model: Model, path: PathLike) -> None:
    text = model_to_json(model)
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8")


def load_model(path: PathLike) -> Model:
    """Read the model that `Model.save` wrote to `path`.

    >>> import geoposs
    >>> town = geoposs.simulate_town(size=300)
    >>> streets = town.streets.poss.measure(**town.layers, metrics=["fabric_height"])
    >>> streets.poss.attach(town.sales).poss.fit().save("model.json")
    >>> geoposs.load_model("model.json").features
    ['fabric_height']
    """
    try:
        model = model_from_json(Path(path).read_bytes(), str(path))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    return replace(model, regressor=model.regressor)  # so that any damage shows now


def model_to_json(model: Model) -> str:
    return json.dumps(
        {
            "format": FORMAT,
            "version": VERSION,
            "settings": model.settings,
            "scores": model.scores,
            "seen": model.seen,
            **learners.regressor_to_dict(model.regressor),
        }
    )


def model_from_json(
    text: str | bytes,
    source: str,
    attached: dict[str, Any] | None = None,
    held_out: pd.Series | None = None,
) -> Model:
    """`attached` is how the sales were ranked, if the model lies in a file that says so.

    The regressor is restored on first use, since few questions need it.
    """
    with _as_damage(source):
        stored = json.loads(text)
        if stored["format"] != FORMAT:
            raise KeyError("format")
        if stored["version"] > VERSION:
            raise InputError(
                f"{source} has model format {stored['version']}, and this geoposs reads up to "
                f"{VERSION}. Upgrade geoposs."
            )
        stored = migrated(stored, attached or {})
        return Model(
            regressor=partial(_regressor, stored, source),
            seen=[Seen(*entry) for entry in stored["seen"]],
            settings=stored["settings"],
            scores=stored["scores"],
            held_out=held_out,
        )


def _regressor(stored: dict[str, Any], source: str) -> "PossibilisticRegressor":
    with _as_damage(source):
        return learners.regressor_from_dict(stored)


@contextmanager
def _as_damage(source: str) -> Iterator[None]:
    try:
        yield
    except GeopossError:
        raise
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(
            f"{source} is not a geoposs model, or is damaged. Give a file written by "
            "model.save() or by `geoposs run --save-model`."
        ) from error
