"""The naive possibilistic classifier (Borgelt and Gebhardt), as a scikit-learn estimator."""

from collections.abc import Callable, Hashable
from functools import partial, reduce
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d, validate_data

from geoposs.errors import InputError, warn
from geoposs.graphs.classifier.selection import SELECTIONS, Training
from geoposs.graphs.data.boxes import pack
from geoposs.graphs.data.cells import Column, read_column
from geoposs.graphs.data.closure import close
from geoposs.graphs.data.table import read_weights
from geoposs.graphs.limits import MAX_CLOSURE, check_among, choose, listing


class NaivePossibilisticClassifier(ClassifierMixin, BaseEstimator):
    """Predict the class c that maximises the minimum, over attributes, of pi(value, c).

    Every attribute is categorical, and a cell may be a value, a set of values or unknown, as in
    an ImpreciseTable; so may a training label. A set gets the degree of its best value. A value
    not met in training counts as unknown, with a warning. Ties go to the more frequent class.

    Parameters
    ----------
    selection
        "add" starts with no attribute and adds the best while training errors fall; "remove"
        starts with all and removes one while they do not rise; None or "all" keeps all.
    projection
        "pair" counts, for each attribute alone, the cases that allow each value and class;
        "max" takes maximum projections of the whole table, through its closure.
    unknown
        A mark for an unknown value, besides missing and empty cells.

    Attributes
    ----------
    classes_ : ndarray
    selected_ : list
        The attributes in use: column names, or positions if X had none.
    tables_ : dict
        For each selected attribute, its joint degrees with the class: values by classes.

    Examples
    --------
    >>> import pandas as pd
    >>> from geoposs import graphs
    >>> X = pd.DataFrame({"heating": ["stove", "stove", "gas", "{gas, pump}", "?"]})
    >>> model = graphs.NaivePossibilisticClassifier().fit(X, ["high", "high", "low", "low", "low"])
    >>> model.predict(pd.DataFrame({"heating": ["stove", "pump"]})).tolist()
    ['high', 'low']
    """

    def __init__(
        self, *, selection: str | None = "add", projection: str = "pair", unknown: Any = "?"
    ) -> None:
        self.selection = selection
        self.projection = projection
        self.unknown = unknown

    def fit(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> "NaivePossibilisticClassifier":
        """Count the joint degrees of values and classes, and select the attributes.

        `X` has a row for each case, `y` its class, and `sample_weight` the number of cases that it
        stands for.
        """
        select = choose("selection", self.selection or "all", SELECTIONS)
        check_among("projection", self.projection, ["pair", "max"])
        frame = self._frame(X, reset=True)
        labels = self._labels(y, len(frame))
        weights = read_weights(
            frame.index, None if sample_weight is None else np.asarray(sample_weight).tolist()
        )
        # A row of no weight must not even add its values to a domain.
        frame, labels, weights = frame[weights > 0], labels[weights > 0], weights[weights > 0]
        label = self._read_classes(labels)
        columns = {name: read_column(name, cells, self.unknown) for name, cells in frame.items()}
        columns = {name: column for name, column in columns.items() if column.domain}
        names = list(columns)
        joint = _joint_weights(columns, label, weights, self.projection)
        tables = [table / weights.sum() for table in joint]

        truth = label.single_values()
        known = truth >= 0
        frequencies = np.bincount(truth[known], weights[known], len(label.domain))
        self._precedence = np.argsort(-frequencies, kind="stable")
        training = Training(
            [
                _cell_degrees(column, table)[:, self._precedence]
                for column, table in zip(columns.values(), tables, strict=True)
            ],
            [column.codes[known] for column in columns.values()],
            np.argsort(self._precedence)[truth[known]],
            weights[known],
            np.ones((known.sum(), len(label.domain))),
        )
        chosen = select(training)
        self.selected_ = [names[i] for i in chosen]
        self.tables_ = {
            names[i]: pd.DataFrame(tables[i], list(columns[names[i]].domain), self.classes_)
            for i in chosen
        }
        self._columns = list(frame.columns)
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Return the most possible class for each row of `X`."""
        degrees = self.predict_possibility(X).to_numpy()
        return self.classes_[self._precedence[degrees[:, self._precedence].argmax(axis=1)]]

    def predict_possibility(self, X: ArrayLike) -> pd.DataFrame:
        """Return the degree of each class (columns) for each row of `X`, not normalised."""
        check_is_fitted(self)
        frame = self._frame(X, reset=False).set_axis(self._columns, axis=1)
        parts = []
        for name, table in self.tables_.items():
            column = read_column(name, frame[name], self.unknown, table.index.tolist())
            if column.strangers:
                warn(
                    f"Column {name!r} holds values not met in training, which count as unknown: "
                    f"{listing(column.strangers)}."
                )
            parts.append(_cell_degrees(column, table.to_numpy())[column.codes])
        degrees = reduce(np.minimum, parts, np.ones((len(frame), len(self.classes_))))
        return pd.DataFrame(degrees, index=frame.index, columns=self.classes_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.categorical = tags.input_tags.string = tags.input_tags.allow_nan = True
        tags.classifier_tags.poor_score = True  # on measurements that nobody has binned
        return tags

    def _frame(self, X: Any, *, reset: bool) -> pd.DataFrame:
        if not isinstance(X, pd.DataFrame):
            # As objects, a list that mixes text and numbers keeps both.
            dtype = object if isinstance(X, list) else None
            X = check_array(X, dtype=dtype, ensure_all_finite=False)
        elif X.empty or X.columns.has_duplicates:
            raise InputError("X needs at least one row and one column, and no repeated names.")
        validate_data(self, X, reset=reset, skip_check_array=True)
        return pd.DataFrame(X)

    def _labels(self, y: Any, rows: int) -> pd.Series:
        if y is None:
            raise InputError("This classifier requires y to be passed, but the target y is None.")
        if not isinstance(y, pd.Series):
            is_flat_list = isinstance(y, list) and not any(isinstance(label, list) for label in y)
            y = pd.Series(y if is_flat_list else column_or_1d(y, warn=True))
        if len(y) != rows:
            raise InputError(f"X has {rows:,} rows, but y has {len(y):,} labels.")
        return y

    def _read_classes(self, labels: pd.Series) -> Column:
        label = read_column(labels.name or "y", labels, self.unknown)
        if not label.domain:
            raise InputError("The class is unknown in every row. Give some rows a class.")
        classes = pd.Index(label.domain).to_numpy()
        if classes.dtype.kind == "f" and not all(map(float.is_integer, classes)):
            raise InputError(
                f"Unknown label type: y is continuous ({listing(label.domain, most=3)}). "
                "Cut it into classes first."
            )
        self.classes_ = classes
        return label


def _cell_degrees(column: Column, table: np.ndarray) -> np.ndarray:
    """For each distinct cell and each class, the degree of the cell's best value."""
    return np.array([table[allowed].max(axis=0) for allowed in column.members()])


def _joint_weights(
    columns: dict[Hashable, Column], label: Column, weights: np.ndarray, projection: str
) -> list[np.ndarray]:
    """For each attribute, the weight of each value with each class."""
    cases = pack([*columns.values(), label], weights)
    project: Callable[..., np.ndarray] = partial(cases.sums, spread=False)
    if projection == "max":
        project = close(cases, [*columns, "the class"], MAX_CLOSURE).maxima
    tables = (project([(i, len(columns))]) for i in range(len(columns)))
    return [table.reshape(-1, len(label.domain)) for table in tables]
