import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_rgba_array

from geoposs.display import street_legends
from geoposs.display.wording import number
from geoposs.streets.frontage import street_names


def test_each_street_is_in_the_range_that_its_label_states(valuation):
    legend = street_legends.value_legend(valuation.streets)
    for entry, prices in valuation.streets["value_money"].groupby(
        legend.entries(valuation.streets)
    ):
        stated = [
            float(word.replace(",", "")) for word in legend.labels[entry].split() if "," in word
        ]
        if entry > 0:
            assert prices.min() > stated[0]
        if entry < 6:
            assert prices.max() <= stated[-1]


@pytest.mark.parametrize(
    ("medians", "labels"),
    [
        ([4, 4, np.nan], ["4", "4", "Unknown"]),
        ([1, 1, 1, 1, 1, 1, 1, 9], ["Up to 1"] * 7 + ["Over 1"]),
    ],
)
def test_few_distinct_values_give_a_short_legend(medians, labels):
    streets = pd.DataFrame({"median": medians, "n_sales": 1})
    legend = street_legends.value_legend(streets)
    assert [legend.labels[entry] for entry in legend.entries(streets)] == labels


def test_a_users_own_value_column_is_not_taken_for_a_price():
    assert [
        legend.name for legend in street_legends.street_legends(pd.DataFrame({"value": [1]}))
    ] == ["streets"]


@pytest.mark.parametrize("ramp", [street_legends.VALUE_RAMP, street_legends.UNCERTAINTY_RAMP])
def test_ramps_keep_their_order_in_grey(ramp):
    luminance = to_rgba_array(ramp)[:, :3] ** 2.2 @ [0.2126, 0.7152, 0.0722]
    assert (luminance[1:] < 0.85 * luminance[:-1]).all()


def test_wording():
    assert [number(x) for x in (412_345, 0.04123, 0, 100)] == ["412,000", "0.0412", "0", "100"]
    names = street_names(pd.DataFrame({"Name": [["A", "B"], None, "C"]}))
    assert list(names) == ["A / B", "", "C"]
