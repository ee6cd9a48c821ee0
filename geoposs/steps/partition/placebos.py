"""Placebos of all the metrics together: the whole map, turned about the middle of the sales.

A turned map is as smooth as the real one, and its metrics go together in the same way. So it
locates a street as well as the real one does, but describes another street.
"""

import numpy as np
from scipy.spatial import KDTree

#: The real map comes first among twenty by chance one time in twenty.
SHAP_PLACEBOS = 19
# Maps that are turned by less than a tenth of a circle are too much alike to count apart.
_MOST_TURNS = 10


def turned(xy: np.ndarray, rows: np.ndarray, count: int) -> list[np.ndarray]:
    """For each of so many placebos, the segment whose metrics each of `rows` is given.

    The turns are evenly spaced round the circle. Beyond `_MOST_TURNS` of them, the mirrored map
    is turned too. A place outside the town takes the nearest segment.
    """
    tree, points = KDTree(xy), xy[rows] @ [1, 1j]
    centre, steps = points.mean(), min(count + 1, _MOST_TURNS)
    turns = np.exp(2j * np.pi * np.arange(steps) / steps)[:, None]
    offsets = np.vstack([turns * (points - centre), turns * (points - centre).conj()])
    return [tree.query((centre + each)[:, None].view(float))[1] for each in offsets[1 : count + 1]]
