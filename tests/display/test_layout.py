"""What all figures share: GeoPandas' options, a scale bar, credits, and room for their words."""

from dataclasses import replace
from functools import cache

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import shapely
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.transforms import Bbox
from pyproj import Geod, Transformer

import geoposs
from geoposs.display.legends import NO_HOMES_COLOUR

AWKWARD = r"$\nonsense$"


def districts(valuation):
    is_west = valuation.streets.centroid.x < valuation.streets.centroid.x.median()
    return valuation.streets[["geometry"]].dissolve(np.where(is_west, AWKWARD, "East")).envelope


def lower_buildings(valuation):
    return valuation.what_if(valuation.streets.eval("fabric_height = 0.9 * fabric_height"))


@cache
def importance(valuation):
    return valuation.partition("metric")


@cache
def impact(valuation, by=None):
    station = valuation.streets[["geometry"]].dissolve().centroid
    return valuation.impact(station, "2022-06-30", within=250, by=by, placebos=9)


MAPS = {
    "values": lambda v, **look: v.plot(**look),
    "under": lambda v, **look: v.plot(v.under(v.summary["typical_value"]), **look),
    "streets": lambda v, **look: v.plot(v.summarise(), **look),
    "districts": lambda v, **look: v.plot(v.summarise(districts(v)), **look),
    "change": lambda v, **look: v.plot(v.change("2021-06-30"), **look),
    "homes": lambda v, **look: v.plot(v.homes(v.sales.head(30)), **look),
    "what_if": lambda v, **look: v.plot(lower_buildings(v), **look),
    "reasons": lambda v, **look: v.plot(v.reasons(), **look),
    "types": lambda v, **look: v.plot(v.streets.poss.types(), **look),
    "deciles": lambda v, **look: v.plot(v.streets.poss.deciles(), **look),
    "plot_clusters": lambda v, **look: v.streets.poss.plot_clusters(**look),
    "plot_shap_map": lambda v, **look: v.streets.poss.plot_shap_map(v.model, **look),
}
CHARTS = {
    "segment": lambda v, **look: v.plot(segment=0, **look),
    "index": lambda v, **look: v.plot(v.index(districts(v), period="year"), **look),
    "impact": lambda v, **look: v.plot(impact(v), **look),
    "impact_by_period": lambda v, **look: v.plot(impact(v, "period"), **look),
    "partition": lambda v, **look: v.plot(v.partition(), **look),
    "scales": lambda v, **look: v.plot(v.partition("scale"), **look),
    "importance": lambda v, **look: v.plot(importance(v), **look),
    "curves": lambda v, **look: v.plot(
        v.curve("fabric_height", among=districts(v).to_frame()), **look
    ),
    "drivers": lambda v, **look: v.plot(v.drivers(), **look),
    "curve": lambda v, **look: v.plot(v.curve("landscape_green_distance"), **look),
    "groups": lambda v, **look: v.plot(v.drivers(among="dwelling_type"), **look),
    "backtest": lambda v, **look: v.plot(v.backtest(), **look),
    "ratio_study": lambda v, **look: v.plot(
        geoposs.ratio_study("area", "price", "value", sales=v.sales, trim="both"), **look
    ),
    "one_streets_reasons": lambda v, **look: v.plot(v.reasons(0), **look),
    "plot_distribution": lambda v, **look: v.streets.poss.plot_distribution(0, **look),
    "plot_predicted": lambda v, **look: v.streets.poss.plot_predicted(**look),
    "plot_moran": lambda v, **look: v.streets.poss.plot_moran(**look),
    "plot_shap_summary": lambda v, **look: v.streets.poss.plot_shap_summary(v.model, **look),
    "plot_shap_dependence": lambda v, **look: v.streets.poss.plot_shap_dependence(v.model, **look),
}


@pytest.fixture(scope="module")
def credited(valuation):
    """With an awkward source, street name and currency, and a second segment without homes."""
    streets, noted = valuation.streets.copy(), {"sources": [AWKWARD]}
    streets.loc[0, "name"], streets.loc[1, "fronted"] = AWKWARD, False
    streets.attrs |= noted
    summary, parameters = valuation.summary | {"currency": "$"}, valuation.parameters | noted
    return replace(valuation, streets=streets, summary=summary, parameters=parameters)


@pytest.fixture
def ax():
    return Figure().subplots()


def keys(ax):
    legend = ax.get_legend()
    return dict(zip((text.get_text() for text in legend.texts), legend.legend_handles, strict=True))


def colours_at(ax, line):
    """The colours in which a line is drawn, from the bottom up."""
    start, second = shapely.get_coordinates(line)[:2]
    return [
        mpl.colors.to_hex(lines.get_color()[0])
        for lines in ax.collections
        for path in lines.get_paths()
        if ((path.vertices[:-1] == start) & (path.vertices[1:] == second)).all(axis=1).any()
    ]


@pytest.mark.parametrize("name", MAPS | CHARTS)
def test_a_small_figure_keeps_its_words_and_credits_inside_and_apart(credited, name):
    figure = Figure((3.4, 2.8))
    ax = figure.subplots()
    assert (MAPS | CHARTS)[name](credited, ax=ax) is ax
    figure.draw_without_rendering()
    texts = [text for text in ax.texts if text.get_text()]
    assert f"Simulated data. Sources: {AWKWARD}" in [text.get_text() for text in texts]
    boxes = [part.get_window_extent() for part in [ax, *texts, ax.get_legend()] if part]
    whole = Bbox.union([*boxes, ax.get_tightbbox()])
    assert (whole.min >= 0).all() and (whole.max <= figure.bbox.max).all()
    assert [box.count_overlaps(boxes) for box in boxes] == [1] * len(boxes)
    assert min(ax.bbox.size) > 0.15 * figure.bbox.height


@pytest.mark.parametrize("name", MAPS)
def test_every_map_takes_a_cmap_and_can_go_without_its_legend(credited, name, ax):
    MAPS[name](credited, cmap=mpl.colors.ListedColormap(["lime"]), legend=False, ax=ax)
    assert ax.get_legend() is None
    drawn = [
        mpl.colors.to_hex(colour)
        for each in ax.collections
        for colour in (*each.get_edgecolor(), *each.get_facecolor())
    ]
    assert "#00ff00" in drawn


@pytest.mark.parametrize("name", ["values", "under", "streets", "change", "reasons"])
def test_a_segment_without_homes_is_drawn_without_a_price(credited, name, ax):
    MAPS[name](credited, ax=ax)
    assert colours_at(ax, credited.streets.geometry[1])[-1] == NO_HOMES_COLOUR
    assert "No homes" in keys(ax)


@pytest.mark.parametrize("form", ["name", "shuffled series", "array"])
def test_a_column_is_a_name_or_values_as_in_geopandas(valuation, form, ax):
    heights = valuation.streets["fabric_height"]
    column = {"name": heights.name, "shuffled series": heights[::-1], "array": heights.to_numpy()}
    valuation.plot(column=column[form], cmap="viridis", ax=ax)
    heights, lines = heights[valuation.streets["fronted"]], valuation.streets.geometry
    assert colours_at(ax, lines[heights.idxmin()]) == ["#440154"]
    assert colours_at(ax, lines[heights.idxmax()]) == ["#fde725"]


@pytest.mark.parametrize("crs", [4326, 3857, "+proj=utm +zone=29 +units=ft"])
def test_the_scale_bar_is_as_long_as_it_says_on_the_ground(attached, crs, ax):
    attached.to_crs(crs).poss.plot_clusters(column="median", ax=ax)
    ax.figure.draw_without_rendering()
    (bar,) = ax.findobj(lambda artist: artist.get_gid() == "scale bar")
    x = (bar.get_transform() - ax.transData).transform(bar.get_xydata())[[0, -1], 0]
    ends = Transformer.from_crs(crs, 4326, always_xy=True).transform(
        x, [np.mean(ax.get_ylim())] * 2
    )
    (said,) = (text.get_text() for text in ax.texts if text.get_text().endswith(" m"))
    assert Geod(ellps="WGS84").line_length(*ends) == pytest.approx(float(said[:-2]), rel=0.005)


def test_a_map_of_an_answer_says_what_was_asked(credited, ax):
    credited.plot(credited.under(250_000, home={"area": 45}), ax=ax)
    assert " ".join(ax.get_title("left").split()) == "Where the typical price is under 250,000 $"
    assert ax.texts[0].get_text().startswith("Flat of 45 m²")


def test_what_cannot_be_drawn_says_why(valuation, ax):
    for options, message in [
        ({"column": "fabric_hieght"}, "Did you mean 'fabric_height'"),
        ({"column": [1, 2]}, "one value for each"),
        ({"cmap": "tartan"}, "names a colour map"),
        ({"answer": pd.DataFrame({"a": [1]})}, "which question it answers"),
        ({"answer": valuation.drivers()[["effect", "share"]]}, "lacks low, high, supported"),
        ({"answer": valuation.under(1).drop(columns="geometry")}, "lost its geometry"),
        ({"answer": valuation.under(1).head(0)}, "no rows"),
        ({"answer": valuation.drivers(), "column": "colour"}, "column is one of"),
    ]:
        with pytest.raises(geoposs.InputError, match=message):
            valuation.plot(**options, ax=ax)


def test_four_columns_of_the_drivers_are_enough_to_draw(valuation, ax):
    four = valuation.drivers()[["effect", "low", "high", "supported"]]
    valuation.plot(four, ax=ax)
    drawn = np.concatenate([line.get_xdata() for line in ax.lines if line.get_marker() == "o"])
    assert sorted(drawn) == pytest.approx(sorted(four["effect"].dropna()))


def test_a_merged_answer_is_drawn_once_its_question_is_named(valuation, ax):
    merged = valuation.under(300_000).merge(
        valuation.streets[["name"]], left_index=True, right_index=True
    )
    with pytest.raises(geoposs.InputError, match="question="):
        valuation.plot(merged, ax=ax)
    assert "Surely under" in keys(valuation.plot(merged, question="under", ax=ax))


@pytest.mark.parametrize("name", sorted((MAPS | CHARTS).keys() - {"backtest"}))
def test_every_figure_takes_the_usual_options(credited, name):
    options = {"figsize": (5, 4.5), "title": "(a)", "linewidth": 3.25, "alpha": 0.375}
    ax = (MAPS | CHARTS)[name](
        credited, legend_kwds={"title": "Key", "loc": "lower right"}, **options
    )
    ax.figure.draw_without_rendering()
    plt.close(ax.figure)
    assert (ax.figure.get_size_inches().tolist(), ax.get_title("left")) == ([5, 4.5], "(a)")
    assert 0.375 in [artist.get_alpha() for artist in ax.get_children()]
    if legend := ax.get_legend():
        assert legend.get_title().get_text() == "Key"
        assert 0 < ax.bbox.x1 - legend.get_window_extent().x1 < 12
    assert not any("…" in text.get_text() for text in ax.findobj(Text))


@pytest.mark.parametrize(
    "scale",
    [
        {"vmin": 100_000, "vmax": 600_000},
        {"vmin": 100_000, "vmax": 600_000, "k": 4, "cmap": "viridis"},
        {"norm": mpl.colors.LogNorm(100_000, 600_000)},
        {"scheme": "user_defined", "classification_kwds": {"bins": [2e5, 3e5, 4e5, 5e6]}},
    ],
)
def test_maps_with_one_scale_give_one_price_one_colour(valuation, scale):
    streets, axes = valuation.streets, Figure().subplots(1, 2)
    label = (streets["value_money"] - 330_000).abs()[streets["fronted"]].idxmin()
    cheaper = (streets["value_money"] / 2).mask(streets.index == label, streets["value_money"])
    valuation.plot(ax=axes[0], **scale)
    valuation.plot(streets.assign(value_money=cheaper), ax=axes[1], **scale)
    first, second = ({text: key.get_color() for text, key in keys(ax).items()} for ax in axes)
    np.testing.assert_equal(first, second)
    assert colours_at(axes[0], streets.geometry[label]) == colours_at(
        axes[1], streets.geometry[label]
    )


def test_a_scheme_gives_mapclassifys_classes_and_lines_get_their_width(valuation, ax):
    import mapclassify

    options = {"scheme": "equal_interval", "k": 3, "legend_kwds": {"fmt": "{:.1f}"}, "lw": 2}
    valuation.plot(column="fabric_height", ax=ax, **options)
    low, high, _ = mapclassify.EqualInterval(valuation.streets["fabric_height"].dropna(), 3).bins
    assert list(keys(ax))[:3] == [
        f"Up to {low:.1f}",
        f"{low:.1f} to {high:.1f}",
        f"Over {high:.1f}",
    ]
    assert max(lines.get_linewidth()[0] for lines in ax.collections) == 2


def test_a_signed_scale_is_blue_below_zero_and_red_above(valuation, ax):
    valuation.plot(column="residual", vmin=-3, vmax=3, k=3, ax=ax)
    down, level, up = (mpl.colors.to_rgb(key.get_color()) for key in list(keys(ax).values())[:3])
    assert down[2] > down[0] and up[0] > up[2] and np.ptp(level) < 0.05


def test_charts_that_share_an_axis_have_one_scale_on_the_page(valuation):
    figure = Figure((8, 3), layout="constrained")
    left, right = figure.subplots(1, 2, sharey=True)
    valuation.plot(
        valuation.curve("fabric_height"), ax=left, vmin=-40, vmax=40, note="Two\nlines\nmore"
    )
    valuation.plot(valuation.curve("landscape_green_distance"), ax=right, legend=False)
    figure.draw_without_rendering()
    assert right.get_ylim() == (-40, 40)
    assert left.bbox.intervaly == pytest.approx(right.bbox.intervaly, abs=0.5)


def test_long_labels_are_shown_whole(valuation):
    long = "A district with a name so long that no legend has room for it on one line"
    named = districts(valuation).set_axis([long, "East"]).to_frame()
    answers = valuation.summarise(named), valuation.index(named), valuation.drivers(among=named)
    for ax in map(valuation.plot, answers):
        ax.figure.draw_without_rendering()
        plt.close(ax.figure)
        shown = [text for text in ax.findobj(Text) if " ".join(text.get_text().split()) == long]
        assert shown and all(
            ax.figure.bbox.contains(*text.get_window_extent().min) for text in shown
        )


def test_options_that_do_not_fit_are_explained(valuation, ax):
    for options, message in [
        ({"figsiz": (3, 3)}, "Did you mean 'figsize'"),
        ({"vmin": 3, "vmax": 1}, "below vmax"),
        ({"scheme": "tartan"}, "cannot be used"),
        ({"column": "highway", "vmin": 1}, "shows categories"),
        ({"answer": valuation.drivers(), "scheme": "quantiles"}, "is a chart"),
    ]:
        with pytest.raises(geoposs.InputError, match=message):
            valuation.plot(**options, ax=ax)
