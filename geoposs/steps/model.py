"""A fitted street model, and its file."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from geoposs.errors import GeopossError, InputError
from geoposs.io.files import PathLike, replacing
from geoposs.learning.familiarity import Seen
from geoposs.learning.regressor import PossibilisticRegressor
from geoposs.learning.storage import regressor_from_dict, regressor_to_dict
from geoposs.market.field.solving import Variances
from geoposs.steps.calibration import Calibration
from geoposs.steps.rings import Rings

FORMAT, VERSION = "geoposs-model", 2


@dataclass(frozen=True, repr=False, eq=False)
class Model:
    """What `streets.poss.fit` returns.

    `settings` records how it was trained, and `scores` how it did on held-out blocks, unless
    there were too few. `held_out` has those predictions, by training segment, and is not saved.

    >>> import geoposs
    >>> town = geoposs.simulate_town(size=300)
    >>> streets = town.streets.poss.measure(**town.layers, metrics=["fabric_height"])
    >>> model = streets.poss.attach(town.sales).poss.fit()
    >>> model.features, model.classes, model.method
    (['fabric_height'], 20, 'tempered')
    """

    regressor: PossibilisticRegressor
    calibration: Calibration | Rings | None
    seen: list[Seen]
    settings: dict[str, Any]
    scores: dict[str, Any]
    held_out: pd.Series | None = None

    @property
    def features(self) -> list[str]:
        return list(self.regressor.encoding_.names)

    @property
    def classes(self) -> int:
        return self.regressor.n_classes_

    @property
    def method(self) -> str:
        return self.settings["method"]

    def predict(self, frame: pd.DataFrame) -> np.ndarray:
        """The class that the features alone suggest. They are found by column name."""
        return self.regressor.predict(frame)

    def held_out_for(self, frame: pd.DataFrame) -> pd.Series | None:
        """`held_out`, if these are the training segments: a changed plan has the same index."""
        if self.held_out is None or not self.held_out.index.equals(frame.index):
            return None
        is_same = np.isclose(self.predict(frame).mean(), self.settings["mean_prediction"], 0, 1e-9)
        return self.held_out if is_same else None

    def save(self, path: PathLike) -> None:
        """Write the model as JSON, for `geoposs.load_model`."""
        text = self.to_json()
        with replacing(path) as draft:
            draft.write_text(text, encoding="utf-8")

    def to_json(self) -> str:
        return json.dumps(
            {
                "format": FORMAT,
                "version": VERSION,
                "settings": self.settings,
                "scores": self.scores,
                "seen": self.seen,
                "calibration": self.calibration and asdict(self.calibration),
                **regressor_to_dict(self.regressor),
            }
        )

    def _facts(self) -> dict[str, str]:
        facts = {
            "method": self.method,
            "classes": str(self.classes),
            "features": str(len(self.features)),
            "trained on": f"{self.settings['segments']:,} segments",
        }
        if self.scores:
            facts["held-out error"] = (
                f"{self.scores['rmsd']:.2f} classes "
                f"({self.scores['baseline_rmsd']:.2f} for predicting the mean)"
            )
        return facts

    def __repr__(self) -> str:
        return f"<Model: {', '.join(f'{key} {fact}' for key, fact in self._facts().items())}>"

    def _repr_html_(self) -> str:
        return pd.Series(self._facts()).to_frame("geoposs model").to_html()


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


def model_from_json(text: str | bytes, source: str) -> Model:
    try:
        stored = json.loads(text)
        if stored["format"] != FORMAT:
            raise KeyError("format")
        if stored["version"] <= VERSION:
            return _restore(stored)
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


def _restore(stored: dict[str, Any]) -> Model:
    calibration = stored["calibration"]
    if calibration and "centre_terms" in calibration:
        calibration = Rings(**calibration)
    elif calibration:
        calibration = Calibration(
            **calibration | {"variances": Variances(**calibration["variances"])}
        )
    seen = [Seen(*entry) for entry in stored["seen"]]
    return Model(
        regressor_from_dict(stored), calibration, seen, stored["settings"], stored["scores"]
    )
