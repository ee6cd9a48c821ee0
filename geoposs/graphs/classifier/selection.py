"""Choosing a naive classifier's attributes by their errors on the training cases."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from typing import ClassVar

import numpy as np


@dataclass(frozen=True)
class Training:
    """The cases of known class. Among equally good classes, the one numbered first wins."""

    combine: ClassVar[np.ufunc] = np.minimum

    cell_degrees: list[np.ndarray]  # per attribute: (distinct cells, classes)
    codes: list[np.ndarray]  # per attribute: each case's cell
    truth: np.ndarray
    weights: np.ndarray
    start: np.ndarray  # (cases, classes): the degrees before any attribute is used

    def degrees(self, attribute: int) -> np.ndarray:
        return self.cell_degrees[attribute][self.codes[attribute]]

    def errors(self, degrees: np.ndarray) -> float:
        return round(float(self.weights @ (degrees.argmax(axis=1) != self.truth)), 9)

    def without_each(self, chosen: list[int]) -> Iterator[np.ndarray]:
        """Yield the degrees from all of `chosen`, and then with each left out in turn."""
        lowest = runner_up = self.start
        for degrees in map(self.degrees, chosen):
            runner_up = np.minimum(runner_up, np.maximum(lowest, degrees))
            lowest = np.minimum(lowest, degrees)
        yield lowest
        # Without one attribute, the minimum is the runner-up wherever that attribute set it.
        yield from (np.where(self.degrees(i) == lowest, runner_up, lowest) for i in chosen)


class BayesTraining(Training):
    """The same for naive Bayes, whose degrees are logarithms of probabilities."""

    combine = np.add

    def without_each(self, chosen: list[int]) -> Iterator[np.ndarray]:
        total = reduce(np.add, map(self.degrees, chosen), self.start)
        yield total
        yield from (total - self.degrees(i) for i in chosen)


def _keep_all(training: Training) -> list[int]:
    return list(range(len(training.codes)))


def _add(training: Training) -> list[int]:
    chosen: list[int] = []
    waiting, degrees = _keep_all(training), training.start
    while waiting:
        errors = [training.errors(training.combine(degrees, training.degrees(i))) for i in waiting]
        if min(errors) >= training.errors(degrees):
            break
        chosen.append(waiting.pop(errors.index(min(errors))))
        degrees = training.combine(degrees, training.degrees(chosen[-1]))
    return chosen


def _remove(training: Training) -> list[int]:
    chosen = _keep_all(training)
    while chosen:
        current, *errors = map(training.errors, training.without_each(chosen))
        if min(errors) > current:
            break
        del chosen[errors.index(min(errors))]
    return chosen


SELECTIONS = {"add": _add, "remove": _remove, "all": _keep_all}
