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


def test_profiles_hold_each_kinds_medians_and_their_figure_shows_them(quarters):
    kinds = quarters.poss.types(2)
    table, tall = quarters.poss.profiles(kinds), kinds["kind"].cat.categories[0]
    expected = quarters.groupby(kinds["kind"])[["fabric_height", "fabric_coverage"]].median()
    assert table.drop(index="all", columns="segments").to_numpy() == pytest.approx(
        expected, abs=1e-5
    )
    assert table["segments"].tolist() == [*kinds["kind"].value_counts(sort=False), len(quarters)]
    rank = 100 * (quarters["fabric_height"] < table.loc[tall, "fabric_height"]).mean()
    ax = quarters.poss.plot_profiles(kinds)
    assert ax.collections[0].get_array()[0, [0, -1]].tolist() == pytest.approx([rank, 50], abs=0.3)
    assert f"{table.loc[tall, 'fabric_coverage']:.0%}" in [text.get_text() for text in ax.texts]
    own = quarters.poss.profiles(quarters["west"], "fabric_height")
    assert own.index.tolist() == ["False", "True", "all"] and list(own) == [
        "segments",
        "fabric_height",
    ]
    with pytest.raises(InputError, match="on their index"):
        quarters.poss.profiles(kinds[:10])
