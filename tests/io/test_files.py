import pytest

from geoposs.cli.input_options import LayerOptions, SalesOptions
from geoposs.cli.inputs import files_named
from geoposs.errors import OutputError
from geoposs.io.files import check_distinct


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "parts").mkdir()
    for name in ("sales.csv", "city.gpkg", "roads.shp", "roads.DBF", "parts/0.parquet", "a=b.csv"):
        (tmp_path / name).write_text("x")
    (tmp_path / "link.html").symlink_to("sales.csv")
    (tmp_path / "hard.html").hardlink_to("sales.csv")
    (tmp_path / "here").symlink_to(".")
    return tmp_path


INPUTS = ["sales.csv", "city.gpkg:roads", "roads.shp", "parts", "absent.csv", None]


@pytest.mark.parametrize(
    "output",
    [
        *("sales.csv", "parts/../sales.csv", "link.html", "hard.html", "here/sales.csv"),
        *("city.gpkg", "roads.DBF", "roads.prj", "parts/new.gpkg", "here/parts/0.parquet"),
    ],
)
def test_an_output_may_not_touch_an_input(folder, output):
    with pytest.raises(OutputError, match="input"):
        check_distinct(INPUTS, [output])


def test_outputs_must_differ(folder):
    check_distinct(INPUTS, ["roads.gpkg", "sales.html", "parts.json", None, None])
    with pytest.raises(OutputError, match="Two outputs"):
        check_distinct([], ["new.gpkg", folder / "here" / "new.gpkg"])


def test_every_option_that_names_a_file_is_an_input(folder):
    layers = LayerOptions(
        streets="city.gpkg:roads", places=["shop=s.csv", "a=b.csv"], layer=["t=t.shp"], metric=["m"]
    )
    sold = SalesOptions(sales=["sales.csv"], locations="l.csv", price="p")
    expected = ["city.gpkg:roads", "s.csv", "a=b.csv", "t.shp", "sales.csv", "l.csv"]
    assert files_named(layers, sold) == expected
