"""A fitted street model, and its file."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xgboost as xgb

from geoposs.errors import GeopossError, InputError
from geoposs.io.files import PathLike, replacing
from geoposs.learning.encoding import Encoding
from geoposs.learning.familiarity import Seen
from geoposs.learning.regressor import PossibilisticRegressor
from geoposs.steps.calibration import Calibration

FORMAT, VERSION = "geoposs-model", 1


@dataclass(frozen=True, repr=False, eq=False)
class Model:
    """What `streets.poss.fit` returns.

    `settings` records how it was trained, and `scores` how it did on held-out blocks, unless
    there were too few. `held_out` has those predictions, by training segment, and is not saved.
    """

    regressor: PossibilisticRegressor
    calibration: Calibration | None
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
        if self.regressor.estimator is not None:
            raise GeopossError(
                f"Only XGBoost models can be stored: {type(self.regressor.estimator).__name__} "
                "has no portable format. Fit without `estimator`, or keep the predictions instead."
            )
        return json.dumps(
            {
                "format": FORMAT,
                "version": VERSION,
                "classes": self.classes,
                "settings": self.settings,
                "scores": self.scores,
                "features": asdict(self.regressor.encoding_),
                "seen": self.seen,
                "calibration": self.calibration and asdict(self.calibration),
                "trees": json.loads(self.regressor.booster_.save_raw("json")),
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
    """Read a model that `Model.save` wrote."""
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
    regressor = PossibilisticRegressor()
    regressor.encoding_ = Encoding(**stored["features"])
    regressor.n_features_in_ = len(regressor.encoding_.names)
    regressor.n_classes_ = stored["classes"]
    regressor.booster_ = xgb.Booster(model_file=bytearray(json.dumps(stored["trees"]), "utf-8"))
    return Model(
        regressor,
        stored["calibration"] and Calibration(**stored["calibration"]),
        [Seen(*entry) for entry in stored["seen"]],
        stored["settings"],
        stored["scores"],
    )
