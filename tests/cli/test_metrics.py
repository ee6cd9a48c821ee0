import json

import typer
from typer.testing import CliRunner

from geoposs.cli.metrics import metrics
from geoposs.errors import InputError
from geoposs.metrics import catalogue


def run(*arguments):
    app = typer.Typer()
    app.command()(metrics)
    return CliRunner().invoke(app, list(arguments))


def test_every_metric_is_listed_with_unit_input_and_meaning():
    text = " ".join(run().output.split())
    for name, metric in catalogue().iterrows():
        assert f"{name} {metric['unit']}; from {metric['input']};" in text
        assert metric["meaning"] in text


def test_a_family_or_a_word_narrows_the_list():
    rows = json.loads(run("Stock", "sea_view", "--json").output)
    stock = catalogue().query("family == 'stock'").index
    assert [row["name"] for row in rows] == [*stock, "landscape_sea_view"]


def test_the_whole_area_is_a_null_reach_in_json():
    assert json.loads(run("stroke_length", "--json").output)[0]["reach"] is None


def test_an_unknown_word_is_explained():
    error = run("fabrik").exception
    assert isinstance(error, InputError)
    assert "'fabrik'" in str(error)


def test_the_metrics_on_request_are_listed_apart():
    on_request = catalogue(metrics="momepy").index
    assert f"Only with --metric momepy ({len(on_request)})" in run().output
    assert [row["name"] for row in json.loads(run("momepy", "--json").output)] == [*on_request]
    assert [row["name"] for row in json.loads(run("--json").output)] == [*catalogue().index]


def test_the_json_reads_alike_in_any_encoding():
    printed = run("--json").output
    assert printed.isascii()
    assert "m²" in {row["unit"] for row in json.loads(printed)}
