import json
import shlex
import subprocess
import sys

import pandas as pd
import pytest
import typer
from typer.testing import CliRunner

from geoposs.cli import graph
from geoposs.cli.terminal import PlainErrors

DAYS = """sky,wind,rain,n
blue,calm,no,4
grey,strong,yes,3
grey,calm,yes,1
?,strong,no,1
{blue|grey},calm,?,1
blue,strong,no,0
"""


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "days.csv").write_text(DAYS)
    app = typer.Typer(cls=PlainErrors)
    app.add_typer(graph.app, name="graph")
    return lambda line: CliRunner().invoke(app, ["graph", *shlex.split(line)])


def test_learn_then_query(run, tmp_path):
    learned = run("learn days.csv -o net.json -c Sky -c rain --weights N --draw net.png")
    assert learned.stdout.splitlines()[0] == "sky -- rain"
    assert (tmp_path / "net.png").read_bytes().startswith(b"\x89PNG")
    answers = {
        "sky=blue": {"no": 0.6, "yes": 0.1},
        "SKY=Grey": {"no": 0.2, "yes": 0.5},
        "sky=blue,grey": {"no": 0.6, "yes": 0.5},
        "sky=?": {"no": 0.6, "yes": 0.5},
        "sky=blue:1,grey:0.3": {"no": 0.6, "yes": 0.3},
    }
    for evidence, degrees in answers.items():
        assert json.loads(run(f"query net.json rain {evidence} --json").stdout) == degrees
    assert run("query net.json rain sky=blue").stdout.split()[2:] == ["no", "0.6", "yes", "0.1"]


def test_settings_and_edges_reach_the_search(run):
    line = "learn days.csv -o net.json --drop n --search greedy --max-parents 0 --json"
    facts = json.loads(run(f"{line} --require rain,sky --measure k2_gain").stdout)
    assert (facts["kind"], facts["edges"]) == ("probabilistic", [["rain", "sky"]])


def test_classify_new_rows(run, tmp_path):
    (tmp_path / "train.csv").write_text("sky;wind;rain\n" + "blue;calm;no\ngrey;calm;yes\n" * 10)
    (tmp_path / "new.csv").write_text("note,Sky\n=1+1,grey\n-5,blue\n")
    facts = json.loads(run("classify train.csv -t rain --predict new.csv -o out.csv --json").stdout)
    assert (facts["selected"], facts["error"]) == (["sky"], 0)
    assert facts["majority_error"] >= 0.5
    written = pd.read_csv(tmp_path / "out.csv")
    assert written["predicted_rain"].tolist() == ["yes", "no"]
    assert written["possibility_rain"].tolist() == [0.5, 0.5]
    assert written["note"].tolist() == ["'=1+1", "-5"]


def test_units_totals_and_error_marks_are_no_cases_or_values(run, tmp_path):
    saved = DAYS.replace("n\n", "n\n,(m/s),,days\n", 1).replace("?,s", "#DIV/0!,s") + "Total,,,10\n"
    (tmp_path / "saved.csv").write_text(saved)
    run("learn days.csv -o clean.json --weights n")
    told = run("learn saved.csv -o saved.json --weights n").stderr
    assert (tmp_path / "saved.json").read_text() == (tmp_path / "clean.json").read_text()
    assert all(words in told for words in ["2, which holds units", "9, which holds totals", "DIV"])
    assert json.loads(run("learn saved.csv -o x.json --as-written --json").stdout)["rows"] == 8

    run("classify saved.csv -t rain --weights n -o out.csv")
    classed = pd.read_csv(tmp_path / "out.csv")["predicted_rain"].notna()
    assert classed.tolist() == [False, *[True] * 6, False]


def test_compare_prints_and_saves_a_row_for_each_search_and_measure(run, tmp_path):
    line = "compare days.csv --weights n --search tree --search exhaustive --measure chi2"
    printed = run(f"{line} --measure d_mi -o all.csv").stdout.splitlines()
    assert printed[0].split()[2:] == ["edges", "parameters", "train", "test", "missed"]
    saved = pd.read_csv(tmp_path / "all.csv", keep_default_na=False)
    assert list(saved["search"] + saved["measure"]) == [
        "none",
        "treechi2",
        "treed_mi",
        "exhaustive",
    ]
    assert json.loads(run(f"{line} --json").stdout)[1]["edges"] == 2


def test_classify_beside_its_rivals(run, tmp_path):
    (tmp_path / "train.csv").write_text("sky,rain\n" + "blue,no\ngrey,yes\n" * 10)
    facts = json.loads(run("classify train.csv -t rain --compare --json").stdout)
    assert facts["comparison"]["most frequent class"]["test"] == facts["majority_error"]
    assert facts["comparison"]["decision tree, pruned"]["test"] == 0


def test_too_few_rows_give_no_error_rate(run):
    assert "error was not measured" in run("classify days.csv -t rain --weights n").stdout


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("learn absent.csv -o x.json", "no file absent.csv"),
        ("learn days.csv -o days.csv", "Cannot write days.csv"),
        ("learn days.csv -o x.png --draw ./x.png", "Two outputs"),
        ("compare days.csv -o days.csv", "Cannot write days.csv"),
        ("classify days.csv -t rain -o days.csv", "Cannot write days.csv"),
        ("classify days.csv -t rain --predict net.json -o net.json", "Cannot write net.json"),
        ("compare days.csv --measure s_gain", "Did you mean 'S_gain'"),
        ("compare days.csv --test-share 30", "at least 0 and below 1"),
        ("learn days.csv -o x.json --drop skye", "Did you mean 'sky'"),
        ("learn days.csv -o x.json --require sky", "two columns and a comma"),
        ("learn days.csv -o x.json --steps 5", "--steps is no setting of --search tree"),
        ("learn days.csv -o x.json --draw x.doc", ".png, .svg or .pdf"),
        ("learn days.csv -o x.json --weights sky", "'blue' in row 2"),
        ("query days.csv rain", "not JSON"),
        ("query net.json rain sky=pink", "value of 'sky': 'pink'"),
        ("query net.json rain sky", "attribute=value"),
        ("query net.json rain sky=blue sky=grey", "given twice"),
        ("query net.json snow", "Unknown attribute: 'snow'"),
        ("classify days.csv -t snow", "Unknown column: 'snow'"),
        ("classify days.csv -t rain --predict days.csv", "Add --output"),
    ],
)
def test_mistakes_are_explained(run, tmp_path, line, message):
    run("learn days.csv -o net.json")
    result = run(line)
    assert (result.exit_code, (tmp_path / "x.json").exists()) == (1, False)
    assert message in result.stderr
    assert (tmp_path / "days.csv").read_text() == DAYS


def test_the_commands_import_nothing_heavy():
    code = "import sys, geoposs.cli.graph; sys.exit(bool({'numba', 'sklearn'} & {*sys.modules}))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
