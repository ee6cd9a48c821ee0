import numpy as np
import pytest
from scipy.spatial.distance import cdist

from geoposs.streets.adjacency import centres
from geoposs.streets.pooling import samples_of
from geoposs.streets.rings import Rings


def test_rings_are_the_pooled_sample_and_bell_curves(attached):
    samples, xy = samples_of(attached), centres(attached)
    count = samples.own.sum(axis=1, keepdims=True)
    (sums,) = Rings(samples, xy).sums(count)
    assert (sums[:, 0] == attached["n_sales"]).all()
    # Sharing points among a grid's corners adds a third to the bell's variance of one half.
    for ring, metres in [(2, 200), (3, 500)]:
        bell = 0.6 * np.exp(-0.6 * (cdist(xy, xy) / metres) ** 2)
        assert np.median(sums[:, ring] / (bell @ count).ravel()) == pytest.approx(1, abs=0.05)
        assert np.corrcoef(sums[:, ring], (bell @ count).ravel())[0, 1] > 0.98
