"""Choosing the classifier's attributes by their errors on the training cases."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Training:
    """The cases of known class. Classes are numbered from the most frequent down."""

    cell_degrees: list[np.ndarray]  # per attribute: (distinct cells, classes)
    codes: list[np.ndarray]  # per attribute: each case's cell
    truth: np.ndarray
    weights: np.ndarray
    start: np.ndarray  # (cases, classes): the degrees that no attribute has yet lowered

    def degrees(self, attribute: int) -> np.ndarray:
        return self.cell_degrees[attribute][self.codes[attribute]]

    def errors(self, degrees: np.ndarray) -> float:
        return round(float(self.weights @ (degrees.argmax(axis=1) != self.truth)), 9)


def _keep_all(training: Training) -> list[int]:
    return list(range(len(training.codes)))


def _add(training: Training) -> list[int]:
    chosen: list[int] = []
    waiting, degrees = _keep_all(training), training.start
    while waiting:
        errors = [training.errors(np.minimum(degrees, training.degrees(i))) for i in waiting]
        if min(errors) >= training.errors(degrees):
            break
        chosen.append(waiting.pop(errors.index(min(errors))))
        degrees = np.minimum(degrees, training.degrees(chosen[-1]))
    return chosen


def _remove(training: Training) -> list[int]:
    chosen = _keep_all(training)
    while chosen:
        # Without one attribute, the minimum is the runner-up wherever that attribute set it.
        lowest = runner_up = training.start
        for degrees in map(training.degrees, chosen):
            runner_up = np.minimum(runner_up, np.maximum(lowest, degrees))
            lowest = np.minimum(lowest, degrees)
        errors = [
            training.errors(np.where(training.degrees(i) == lowest, runner_up, lowest))
            for i in chosen
        ]
        if min(errors) > training.errors(lowest):
            break
        del chosen[errors.index(min(errors))]
    return chosen


SELECTIONS = {"add": _add, "remove": _remove, "all": _keep_all}
