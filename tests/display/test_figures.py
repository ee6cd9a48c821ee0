import matplotlib.pyplot as plt
import numpy as np
import pytest
import shapely
from matplotlib.colors import to_hex
from matplotlib.figure import Figure

import geoposs
from geoposs.display.legends import VALUE_RAMP


@pytest.fixture
def ax():
    return Figure().subplots()


def strokes(ax):
    """Each collection of a map, with the length that it draws."""
    for lines in ax.collections:
        steps = [np.diff(path.vertices, axis=0) for path in lines.get_paths()]
        yield lines, np.nansum(np.hypot(*np.concatenate(steps).T))


@pytest.mark.parametrize("name", ["clusters", "shap_map"])
def test_a_map_draws_every_street_once(tables, ax, name):
    arguments = [tables.model] if name == "shap_map" else []
    assert getattr(tables.streets.poss, f"plot_{name}")(*arguments, ax=ax) is ax
    assert sum(length for _, length in strokes(ax)) == pytest.approx(tables.streets.length.sum())
    assert ax.get_legend().get_texts()


def test_the_dearest_street_is_darkest(valuation, ax):
    streets = valuation.streets
    valuation.plot(ax=ax)
    assert sum(length for _, length in strokes(ax)) == pytest.approx(streets.length.sum())

    def lines_of(label):
        ends = {tuple(xy) for xy in shapely.get_coordinates(streets.geometry[label])}
        for lines in ax.collections:
            points = np.concatenate([path.vertices for path in lines.get_paths()])
            for part in np.split(points, np.flatnonzero(np.isnan(points[:, 0]))):
                if ends <= set(map(tuple, part)):
                    return lines

    assert to_hex(lines_of(streets["value_money"].idxmax()).get_color()[0]) == VALUE_RAMP[-1]


def test_a_figure_makes_its_own_axes_and_keeps_degrees_in_proportion(attached):
    ax = attached.to_crs(4326).poss.plot_clusters(column="median")
    plt.close(ax.figure)
    assert ax.get_aspect() == pytest.approx(1 / np.cos(np.radians(ax.get_ylim()[0])), rel=0.01)


def test_a_distribution_is_the_streets_own_and_its_name_stays_text(tables, ax):
    streets = tables.streets.assign(name=r"$\nonsense$").iloc[::-1]
    streets.poss.plot_distribution(17, ax=ax)
    expected = streets.filter(regex=r"^pi_").loc[17]
    np.testing.assert_allclose([bar.get_height() for bar in ax.patches], expected)
    ax.figure.draw_without_rendering()


def test_predictions_are_the_held_out_ones(attached, model, ax):
    attached.poss.plot_predicted(model, ax=ax)
    predicted, actual = ax.collections[0].get_offsets().T
    assert np.sqrt(np.mean((predicted - actual) ** 2)) == pytest.approx(model.scores["rmsd"])
    assert "Held-out" in ax.get_title("left")


def test_the_slope_of_the_moran_scatter_is_morans_i(tables, ax):
    tables.streets.poss.plot_moran(ax=ax)
    slope = np.polyfit(*ax.collections[0].get_offsets().T, 1)[0]
    assert slope == pytest.approx(tables.streets.poss.moran().I)


def test_shap_figures_show_the_shap_values(tables):
    summary, dependence, where = Figure().subplots(3)
    poss, model = tables.streets.poss, tables.model
    poss.plot_shap_summary(model, top=3, ax=summary)
    labels = [driver["label"] for driver in tables.summary["importance"][:3]]
    assert [label.get_text() for label in summary.get_yticklabels()] == labels
    poss.plot_shap_dependence(model, "fabric_length", ax=dependence)
    expected = np.column_stack([tables.streets["fabric_length"], tables.shap["fabric_length"]])
    np.testing.assert_allclose(dependence.collections[0].get_offsets(), expected, atol=1e-6)
    poss.plot_shap_map(model, "fabric_height", ax=where)
    assert where.get_title("left").startswith("Building height")


def test_what_cannot_be_drawn_says_why(town, attached, model):
    for attempt, message in [
        (attached.poss.plot_predicted, "predict"),
        (lambda: attached.poss.plot_distribution("nowhere"), "index label"),
        (lambda: attached.poss.plot_shap_map(model, "height"), "no metric 'height'"),
    ]:
        with pytest.raises(geoposs.InputError, match=message):
            attempt()
