"""One test for each theme of like metrics.

Tested one by one, like metrics hide one another: each adds little beside the rest, and each is a
noisy measure of what they share. A theme is therefore tested with only the other themes' drivers
held fixed, on its metrics and on their first principal component.
"""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.special import ndtr

from geoposs.market.effects.evidence import Evidence, combined


def theme_p_values(
    evidence: Evidence, held: Mapping[int, np.ndarray], themes: Sequence[str]
) -> dict[str, float]:
    """`themes` names the theme of each metric, and `held` has the supported ones."""
    beside_all, found = evidence.p_values(evidence.z(*evidence.beside(held))), {}
    for theme in dict.fromkeys(themes):
        members = [at for at, each in enumerate(themes) if each == theme]
        others = {at: root for at, root in held.items() if at not in members}
        p = beside_all
        if len(others) < len(held):
            p = evidence.p_values(evidence.z(*evidence.beside(others)))
        if len(members) == 1:
            found[theme] = float(p[members[0]])
            continue
        # The component counts as much as all the single metrics together.
        tests = np.append(p[members], _p_of_component(evidence, members, others))
        weights = np.append(np.full(len(members), 0.5 / len(members)), 0.5)
        found[theme] = float(combined(tests, weights))
    return found


def _p_of_component(
    evidence: Evidence, members: list[int], held: Mapping[int, np.ndarray]
) -> float:
    """The score test of the first principal component of the members' ranks, less location."""
    information, score = evidence.of_ranks(members, held)
    deviation = np.sqrt(np.diag(information).clip(1e-3))
    sizes, vectors = np.linalg.eigh(information / np.outer(deviation, deviation))
    loadings = vectors[:, -1]
    widening = loadings**2 @ evidence.widening[members, 0]
    z = loadings @ (score / deviation) / np.sqrt(max(sizes[-1], 1) * widening)
    return float(2 * ndtr(-abs(z)))
