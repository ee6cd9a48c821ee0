import numpy as np
import pandas as pd
import pytest

from geoposs import InputError, simulate_town


@pytest.fixture(scope="module")
def quarters():
    """A tall, dense west and a low, sparse east, with much noise on each segment."""
    town = simulate_town(size=600)
    rng, x = np.random.default_rng(0), town.streets.centroid.x
    west = (x < x.median()).to_numpy()
    return town.streets.assign(
        west=west,
        fabric_height=rng.normal(np.where(west, 20, 10), 5),
        fabric_coverage=rng.normal(np.where(west, 0.5, 0.3), 0.1),
    )


def test_surroundings_recover_planted_quarters_and_the_words_fit(quarters):
    found = quarters.poss.types(2)
    first, second = found["kind"].cat.categories
    assert set(first[3:].lower().split(", ")) == {"tall", "dense"}
    assert set(second[3:].lower().split(", ")) == {"low-rise", "sparse"}
    # By its own two measures, only 92% of the segments could be placed.
    assert np.mean((found["kind"] == first) == quarters["west"]) > 0.97
    height = quarters["fabric_height"][found["kind"] == first].median()
    assert f"building height {height:.0f} m" in found["description"][found["kind"] == first].iloc[0]


def test_order_crs_gaps_and_other_columns_do_not_matter(quarters):
    gappy = quarters.assign(fabric_height=quarters["fabric_height"].mask(quarters.index % 5 == 0))
    other = gappy.assign(landscape_green_distance=1.0 * gappy.index).sample(frac=1, random_state=0)
    found = other.to_crs(4326).poss.types(4)
    assert found.index.equals(other.index) and found.crs == 4326
    pd.testing.assert_series_equal(found["kind"].sort_index(), gappy.poss.types(4)["kind"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"count": 1}, "from 2 to 12"),
        ({"columns": ["name"]}, "no numeric column 'name'"),
        ({"columns": ["flat"]}, "do not differ"),
    ],
)
def test_bad_requests_are_explained(quarters, options, message):
    with pytest.raises(InputError, match=message):
        quarters.assign(flat=1).poss.types(**options)
