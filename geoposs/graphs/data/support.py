"""The states that cases allow: all of them in a list, and those within one event."""

from collections.abc import Hashable, Sequence

import numpy as np

from geoposs.errors import LimitError
from geoposs.graphs.data.boxes import SEVERAL, WORD, Boxes
from geoposs.graphs.limits import MAX_BYTES, MAX_SUPPORT


def support(cases: Boxes, names: Sequence[Hashable]) -> Boxes:
    """Split the cases into single states, one attribute at a time, merging equal ones."""
    limit = min(MAX_SUPPORT, MAX_BYTES // cases.bits[0].nbytes)
    boxes, largest = cases, cases.states().max()
    for attribute in np.flatnonzero((cases.values == SEVERAL).any(axis=1)).tolist():
        allowed = boxes.members(attribute)
        if max(allowed.sum(), largest) > limit:
            raise LimitError(
                f"Listing the support would take more than {limit:,} tuples. The attributes most "
                f"often imprecise are {cases.vaguest(names)}. Leave out some of these, or use "
                "closure(), which gives the same projections."
            )
        rows, values = np.nonzero(allowed)
        word, bit = np.divmod(boxes.starts[attribute] + np.arange(allowed.shape[1]), WORD)
        masks = np.zeros((len(word), boxes.bits.shape[1]), np.uint64)
        masks[np.arange(len(word)), word] = np.uint64(1) << bit.astype(np.uint64)
        boxes = boxes.take(rows)
        boxes.bits[:] = boxes.bits & ~np.bitwise_or.reduce(masks) | masks[values]
        boxes = boxes.merged()
    return boxes


def event_weights(cases: Boxes, closure: Boxes, event: dict[int, np.ndarray]) -> list[float]:
    """Weigh the event's heaviest state, the cases that meet it, and all of its states together."""
    shared = cases.states(event)
    heaviest = closure.weights[closure.states(event) > 0].max(initial=0)
    return [heaviest, cases.weights @ (shared > 0), cases.weights @ shared]
