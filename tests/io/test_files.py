import subprocess
import sys
from pathlib import Path

import pytest

import geoposs
from geoposs.cli.input_options import LayerOptions, SalesOptions
from geoposs.cli.inputs import files_named
from geoposs.errors import OutputError
from geoposs.io.files import check_distinct, check_writable, replacing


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


@pytest.mark.skipif(sys.platform == "win32", reason="there, drafts are swept after a day")
def test_a_later_write_removes_a_killed_runs_draft_but_not_a_live_one(tmp_path):
    script = (
        "import sys, types\n"
        "sys.modules['geoposs'] = package = types.ModuleType('geoposs')\n"  # spares slow imports
        "package.__path__ = [sys.argv[2]]\n"
        "from geoposs.io.files import replacing\n"
        "with replacing(sys.argv[1]) as draft:\n"
        "    draft.write_text('half'); print(flush=True); input()"
    )
    command = [sys.executable, "-c", script, str(tmp_path / "a.txt"), *geoposs.__path__]

    def write():
        with replacing(tmp_path / "b.txt") as draft:
            draft.write_text("whole")
        return len(list(tmp_path.iterdir()))

    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        other.stdout.readline()
        assert write() == 2
        other.kill()
    assert write() == 1


def test_windows_finds_an_open_file_before_the_work(folder, monkeypatch):
    def in_use(*_):
        raise PermissionError(13, "The process cannot access the file")

    monkeypatch.setattr(sys, "platform", "win32")
    check_writable("city.gpkg")
    monkeypatch.setattr(Path, "rename", in_use)
    check_writable("new.gpkg")
    with pytest.raises(OutputError, match=r"city\.gpkg.*has it open.*QGIS"):
        check_writable("city.gpkg")


@pytest.mark.skipif(sys.platform == "win32", reason="its rights are not modes")
def test_a_draft_has_ordinary_rights_and_a_private_file_stays_private(folder):
    (folder / "sales.csv").chmod(0o600)
    with replacing("sales.csv") as draft:
        assert draft.parent.stat().st_mode == (folder / "parts").stat().st_mode
        draft.write_text("new")
    assert (folder / "sales.csv").stat().st_mode & 0o777 == 0o600
