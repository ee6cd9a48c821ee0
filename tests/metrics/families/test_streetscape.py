import warnings

import geopandas as gpd
import momepy
import numpy as np
import pandas as pd
import pytest
import shapely
from shapely import box

from geoposs.metrics import measure

SIZES = ["tiny", "small", "medium", "large", "huge"]
MOMEPY_NAMES = {
    "fabric_open_space": "os",
    "fabric_open_space_deviation": "os_std",
    "fabric_setback": "sb",
    "fabric_setback_deviation": "sb_std",
    "fabric_height": "H",
    "fabric_height_deviation": "H_std",
    "fabric_height_ratio": "HW",
    "fabric_height_ratio_deviation": "HW_std",
    "fabric_sky_angle": "csosva",
    "fabric_view_depth": "tan",
    "fabric_view_ratio": "tan_ratio",
    "fabric_corridor": "par_tot",
    "fabric_corridor_built": "par_rel",
    "fabric_near_corridor": "par_tot_15",
    "fabric_near_corridor_built": "par_rel_15",
    "fabric_coverage": "built_coverage",
    "fabric_building_frequency": "built_freq",
    "fabric_plot_frequency": "plot_freq",
    "fabric_plot_depth": "plot_depth",
    **{f"fabric_frontage_{size}": f"building_prevalence[{n}]" for n, size in enumerate(SIZES)},
}


@pytest.fixture(scope="module")
def both(bubenec):
    """Our metrics and momepy's, on its most winding streets and some others (momepy is slow)."""
    streets, buildings = bubenec.streets, bubenec.buildings
    short = streets[streets.length < 200]
    streets = short.loc[momepy.linearity(short).sort_values().index[[0, 1, 2, 3, 8, 12, 16]]]
    # A stub at each end: at dead ends, momepy's rays depend on the order of its rows.
    tips = streets.boundary.get_coordinates().to_numpy()
    stubs = gpd.GeoDataFrame(geometry=shapely.linestrings(np.stack([tips, tips + 1], 1)), crs=32633)
    streets = pd.concat([streets, stubs], ignore_index=True)
    # Far-off buildings: momepy never sees its first, and needs one of every class.
    x, y = buildings.total_bounds[:2] - 5000
    decoys = [box(x, y + 99 * n, x + n**3 + 5, y + 99 * n + n**3 + 5) for n in (0, 2, 2.5, 3.5, 4)]
    padded = pd.concat([buildings.iloc[:5].assign(geometry=decoys), buildings], ignore_index=True)
    padded["size"] = np.digitize(padded.area, [125, 250, 1000, 4000])
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        scape = momepy.Streetscape(streets, padded, height_col="height", category_col="size")
        scape.compute_plots(bubenec.plots)
        theirs = scape.street_level()
    theirs[["built_freq", "plot_freq"]] *= 100
    ours = measure(streets, buildings=buildings, parcels=bubenec.plots, metrics="fabric")
    built = theirs.index[theirs["n_l"] + theirs["n_r"] > 0]
    built = built[ours.loc[built, "fabric_openness"].notna()]
    return ours.loc[built], theirs.loc[built]


@pytest.mark.parametrize("name", MOMEPY_NAMES)
def test_equals_momepy(both, name):
    ours, theirs = both
    assert ours[name].notna().sum() >= 5
    np.testing.assert_allclose(ours[name], theirs[MOMEPY_NAMES[name]], rtol=1e-6, atol=1e-8)


@pytest.fixture
def through_street(layer):
    """The street from (0, 0) to (100, 0), continued both ways so that it has no dead end."""
    return layer([[(0, 0), (100, 0)], [(-900, 0), (0, 0)], [(100, 0), (900, 0)]])


def test_a_canyon_with_one_open_side(through_street, layer):
    buildings = layer([box(-50, 10, 150, 30)], height=[10])
    result = measure(through_street, buildings=buildings, metrics="fabric").iloc[0]
    expected = {
        "fabric_open_space": 60,
        "fabric_setback": 10,
        "fabric_openness": 0.5,
        "fabric_sky_angle": 135,
        "fabric_view_depth": 600,
        "fabric_corridor": 0.5,
        "fabric_corridor_built": 1,
        "fabric_coverage": 0.2,
        "fabric_building_frequency": 1,
        "fabric_frontage_huge": 1,
    }
    assert result[list(expected)].to_dict() == pytest.approx(expected)


def test_a_dead_end_looks_all_around_its_tip(layer):
    streets = layer([[(0, 0), (100, 0)], [(-900, 0), (0, 0)]])
    tip = shapely.Point(99.5, 0)
    crescent = (tip.buffer(30, 256) - tip.buffer(20, 256)) & box(99.6, -50, 200, 50)
    result = measure(streets, buildings=layer([crescent]), metrics="fabric").iloc[0]
    assert result["fabric_setback"] == pytest.approx(20, abs=0.001)
    # Of 34 viewpoints only the last sees it, with 18 of its 19 rays on each side.
    assert result["fabric_openness"] == pytest.approx(1 - 18 / 19 / 34)


def test_overlapping_footprints_cover_the_land_once(through_street, layer):
    buildings = layer([box(-50, 10, 150, 30), box(-50, 20, 150, 40)])
    result = measure(through_street, buildings=buildings, metrics="fabric_coverage")
    assert result["fabric_coverage"][0] == pytest.approx(0.3)


def test_a_street_in_a_courtyard_sees_its_inner_walls(street, layer):
    block = box(-40, -40, 140, 40) - box(-8, -8, 108, 8)
    result = measure(street, buildings=layer([block]), metrics="fabric").iloc[0]
    assert result["fabric_view_depth"] == pytest.approx(116)
    assert 8 < result["fabric_setback"] < 8.2


def test_the_stretch_under_a_building_is_left_out(through_street, layer):
    buildings = layer([box(-50, 10, 150, 30), box(40, -5, 60, 5)])
    result = measure(through_street, buildings=buildings, metrics="fabric").iloc[0]
    assert result["fabric_open_space"] == pytest.approx(60)

    tunnel = measure(through_street, buildings=layer([box(-9, -9, 109, 9)]), metrics="fabric")
    assert tunnel.loc[0, ["fabric_open_space", "fabric_building_frequency"]].isna().all()


def test_nothing_in_sight_gives_no_invented_setback(through_street, layer):
    far = layer([box(-100, y, 200, y + 10) for y in (-100, 100)], height=[9, 9])
    result = measure(through_street, buildings=far, metrics="fabric").iloc[0]
    assert result[["fabric_setback", "fabric_height", "fabric_frontage_tiny"]].isna().all()
    assert result[["fabric_openness", "fabric_coverage"]].tolist() == [1, 0]


def test_a_two_metre_street_keeps_its_row(layer):
    result = measure(
        layer([[(0, 0), (2, 0)]]), buildings=layer([box(0, 5, 9, 9)]), metrics="fabric"
    )
    assert result["fabric_length"][0] == 2
    assert np.isnan(result["fabric_open_space"][0])


def test_unknown_heights_are_not_taken_for_zero(through_street, layer):
    buildings = layer([box(-50, 10, 50, 30), box(50, 10, 150, 30)], height=[10, None])
    result = measure(through_street, buildings=buildings, metrics="fabric").iloc[0]
    assert result[["fabric_height", "fabric_sky_angle"]].tolist() == pytest.approx([10, 135])


def test_plots(layer):
    streets = layer([[(0, 0), (61, 0)], [(-900, 0), (0, 0)], [(61, 0), (900, 0)]])
    parcels = layer([box(x, 5, x + 21, 47) for x in (-1, 20, 41)])
    result = measure(streets, parcels=parcels, metrics="fabric").iloc[0]
    assert result["fabric_plot_frequency"] == pytest.approx(300 / 61)
    assert result["fabric_plot_depth"] == pytest.approx(42)
    assert result["fabric_plot_proportion"] == pytest.approx(0.5)
