import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from geoposs.errors import InputError, LimitError
from geoposs.metrics import FAMILIES, Metric, catalogue, describe, measure
from geoposs.metrics.registry import reach_text

PAGE = Path(__file__).parents[2] / "docs" / "metrics.md"


def test_the_catalogue_is_complete():
    table = catalogue()
    assert len(table) >= 100
    assert table.index.is_unique and table["label"].is_unique
    assert tuple(table["family"].unique()) == FAMILIES
    assert (table.drop(columns="reach") != "").all(axis=None)
    assert table.index.str.fullmatch(r"[a-z0-9_]+").all()


def test_describe_knows_any_radius_and_makes_do_with_other_columns():
    table = describe(["network_angular_betweenness_750", "landscape_old_trees", "rent"])
    assert table["label"].tolist() == ["Simplest routes within 750 m", "Old trees", "Rent"]
    assert table["family"].tolist() == ["network", "landscape", ""]
    np.testing.assert_equal(table["reach"].tolist(), [1500, np.nan, np.nan])
    assert describe(catalogue().index).equals(catalogue())
    assert describe([]).empty


def test_every_metric_has_a_theme_and_an_unknown_column_is_its_own():
    assert 10 <= catalogue()["theme"].nunique() <= 15
    trees = Metric("landscape_trees", len, theme="greenery")
    table = describe(
        ["network_reach_75", "rent", "network_lines_99999", trees, Metric("stock_x", len)]
    )
    assert table["theme"].tolist() == [
        "centrality",
        "rent",
        "network_lines_99999",
        "greenery",
        "stock_x",
    ]


@pytest.mark.parametrize(
    ("choice", "expected"),
    [
        ("Fabric_Length", ["fabric_length"]),
        ("network_reach", ["network_reach_100", "network_reach_200"]),
        ("network_angular_closeness", ["network_angular_closeness_100"]),
        (["network_reach_75", "fabric_length"] * 2, ["network_reach_75", "fabric_length"]),
        ("stock", []),
    ],
)
def test_choosing_metrics(street, choice, expected):
    result = measure(street, metrics=choice, radii=[200, 100.0])
    assert list(result.columns) == ["geometry", *expected, "near_edge", "edge_metrics"]


def test_bad_choices_are_explained(street):
    with pytest.raises(InputError, match="Did you mean fabric_length"):
        measure(street, metrics="fabric_lengt")
    with pytest.raises(InputError, match="No metric was chosen"):
        measure(street, metrics=[])
    for radii in ([], [0], [-300], ["600"], [0.5], [np.nan], [np.inf], "600"):
        with pytest.raises(InputError, match="whole, positive"):
            measure(street, radii=radii)
    with pytest.raises(LimitError, match="20,000 m"):
        measure(street, radii=[50_000])


def test_the_catalogue_needs_no_heavy_import():
    code = (
        "import sys, geoposs.metrics; geoposs.metrics.catalogue(); "
        "print({'numba', 'momepy', 'rasterio', 'distributed'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def page_with_current_tables():
    lines = [PAGE.read_text("utf-8").partition("## The catalogue\n")[0] + "## The catalogue"]
    lines += ["", "A metric's reach is the distance beyond which nothing can change its value."]
    families = catalogue().groupby("family", sort=False)
    for family, members in [*families, ("the momepy set", catalogue(metrics="momepy"))]:
        lines += ["", f"### {family.capitalize()} ({len(members)})", ""]
        lines += ["| metric | theme | unit | input | reach | meaning |"]
        lines += ["|---|---|---|---|--:|---|"]
        lines += [
            f"| `{name}` | {m.theme} | {m.unit} | {m.input} | {reach_text(m.reach)} | {m.meaning} |"
            for name, m in members.iterrows()
        ]
    return "\n".join(lines) + "\n"


def test_the_manual_lists_the_current_catalogue():
    assert PAGE.read_text("utf-8") == page_with_current_tables(), f"Run: python {__file__}"


if __name__ == "__main__":
    PAGE.write_text(page_with_current_tables(), "utf-8")
