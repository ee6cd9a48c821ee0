import matplotlib.pyplot as plt
import numpy as np
import pytest
import shapely
from matplotlib.colors import to_hex
from matplotlib.figure import Figure

import geoposs
from geoposs.report.themes import VALUE_RAMP


@pytest.fixture
def ax():
    return Figure().subplots()


def strokes(ax):
    """Each collection of a map, with the length that it draws."""
    for lines in ax.collections:
        steps = [np.diff(path.vertices, axis=0) for path in lines.get_paths()]
        yield lines, np.nansum(np.hypot(*np.concatenate(steps).T))


@pytest.mark.parametrize("name", ["value", "uncertainty", "clusters", "shap_map"])
def test_a_map_draws_every_street_once(result, ax, name):
    arguments = [result.model] if name == "shap_map" else []
    assert getattr(result.streets.poss, f"plot_{name}")(*arguments, ax=ax) is ax
    assert sum(length for _, length in strokes(ax)) == pytest.approx(result.streets.length.sum())
    assert ax.get_legend().get_texts()


def test_the_dearest_street_is_darkest_and_the_least_sure_is_thinnest(result, ax):
    streets = result.streets
    streets.poss.plot_value(ax=ax)

    def lines_of(label):
        ends = {tuple(xy) for xy in shapely.get_coordinates(streets.geometry[label])}
        for lines in ax.collections:
            points = np.concatenate([path.vertices for path in lines.get_paths()])
            for part in np.split(points, np.flatnonzero(np.isnan(points[:, 0]))):
                if ends <= set(map(tuple, part)):
                    return lines

    assert to_hex(lines_of(streets["value"].idxmax()).get_color()[0]) == VALUE_RAMP[-1]
    width = streets["upper"] - streets["lower"]
    assert lines_of(width.idxmax()).get_linewidth() < lines_of(width.idxmin()).get_linewidth()


def test_a_figure_makes_its_own_axes_and_keeps_degrees_in_proportion(attached):
    ax = attached.to_crs(4326).poss.plot_value()
    plt.close(ax.figure)
    assert ax.get_aspect() == pytest.approx(1 / np.cos(np.radians(ax.get_ylim()[0])), rel=0.01)


def test_a_distribution_is_the_streets_own_and_its_name_stays_text(result, ax):
    streets = result.streets.assign(name=r"$\nonsense$").iloc[::-1]
    streets.poss.plot_distribution(17, ax=ax)
    expected = streets.filter(regex=r"^pi_").loc[17]
    np.testing.assert_allclose([bar.get_height() for bar in ax.patches], expected)
    ax.figure.draw_without_rendering()


def test_predictions_are_the_held_out_ones(attached, model, ax):
    attached.poss.plot_predicted(model, ax=ax)
    predicted, actual = ax.collections[0].get_offsets().T
    assert np.sqrt(np.mean((predicted - actual) ** 2)) == pytest.approx(model.scores["rmsd"])
    assert "Held-out" in ax.get_title("left")


def test_the_slope_of_the_moran_scatter_is_morans_i(result, ax):
    result.streets.poss.plot_moran(ax=ax)
    slope = np.polyfit(*ax.collections[0].get_offsets().T, 1)[0]
    assert slope == pytest.approx(result.streets.poss.moran().I)


def test_shap_figures_show_the_shap_values(result):
    summary, dependence, where = Figure().subplots(3)
    poss, model = result.streets.poss, result.model
    poss.plot_shap_summary(model, top=3, ax=summary)
    labels = [driver["label"] for driver in result.summary["drivers"][:3]]
    assert [label.get_text() for label in summary.get_yticklabels()] == labels
    poss.plot_shap_dependence(model, "fabric_length", ax=dependence)
    expected = np.column_stack([result.streets["fabric_length"], result.shap["fabric_length"]])
    np.testing.assert_allclose(dependence.collections[0].get_offsets(), expected, atol=1e-6)
    poss.plot_shap_map(model, "fabric_height", ax=where)
    assert where.get_title("left").startswith("Building height")


def test_what_cannot_be_drawn_says_why(town, attached, model):
    for attempt, message in [
        (town.streets.poss.plot_value, "predict"),
        (attached.poss.plot_uncertainty, "predict"),
        (attached.poss.plot_predicted, "predict"),
        (lambda: attached.poss.plot_distribution("nowhere"), "index label"),
        (lambda: attached.poss.plot_shap_map(model, "height"), "no metric 'height'"),
    ]:
        with pytest.raises(geoposs.InputError, match=message):
            attempt()
