"""A fitted model of the streets' price classes."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from geoposs.io.files import PathLike
from geoposs.lazy import Deferred
from geoposs.learning.familiarity import Seen

if TYPE_CHECKING:
    from geoposs.learning.regressor import PossibilisticRegressor


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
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

    regressor: Deferred["PossibilisticRegressor"] = Deferred()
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
        """The class that the features alone suggest. They are found in `frame` by name."""
        return self.regressor.predict(frame)

    def held_out_for(self, frame: pd.DataFrame) -> pd.Series | None:
        """`held_out`, if these are the training segments: a changed plan has the same index."""
        if self.held_out is None or not self.held_out.index.equals(frame.index):
            return None
        is_same = np.isclose(self.predict(frame).mean(), self.settings["mean_prediction"], 0, 1e-9)
        return self.held_out if is_same else None

    def save(self, path: PathLike) -> None:
        """Write the model to `path` as JSON, for `geoposs.load_model`."""
        from geoposs.storage.model import save_model

        save_model(self, path)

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
