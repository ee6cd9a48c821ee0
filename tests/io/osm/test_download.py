"""Downloads, from a stand-in for Overpass on this machine."""

import json
import socket
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from typer.testing import CliRunner

from geoposs import read_gpkg
from geoposs.cli import app
from geoposs.cli.input_options import LayerOptions
from geoposs.cli.inputs import layers_from
from geoposs.errors import GeopossError, GeopossWarning, InputError, LimitError

osmnx = pytest.importorskip("osmnx")

CORNERS = {1: (2.049, 48.025), 2: (2.051, 48.025), 3: (2.051, 48.026), 4: (2.098, 48.025)}
CORNERS[5] = (2.099, 48.025)
ELEMENTS = [
    *({"type": "node", "id": n, "lon": lon, "lat": lat} for n, (lon, lat) in CORNERS.items()),
    {"type": "node", "id": 9, "lon": 2.048, "lat": 48.026, "tags": {"shop": "bakery"}},
    {"type": "way", "id": 1, "nodes": [1, 2], "tags": {"highway": "residential", "name": "Near"}},
    {"type": "way", "id": 2, "nodes": [4, 5], "tags": {"highway": "residential", "name": "Far"}},
    {"type": "way", "id": 3, "nodes": [1, 2, 3, 1], "tags": {"building": "yes", "height": "9"}},
]


class Overpass(BaseHTTPRequestHandler):
    def do_GET(self):
        self.answer(
            200, f"Connected as: 1\nCurrent time: now\nEndpoint: none\n{self.server.status}"
        )

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        self.server.queries += parse_qs(body)["data"]
        self.answer(*(self.server.first_replies or [self.server.reply]).pop(0))

    def answer(self, status, text):
        self.server.agents.add(self.headers["User-Agent"])
        self.send_response(status)
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch, tmp_path):
    with HTTPServer(("127.0.0.1", 0), Overpass) as server:
        server.queries, server.reply = [], (200, json.dumps({"elements": ELEMENTS}))
        server.status, server.agents = "Rate limit: 2\n2 slots available now.", set()
        server.first_replies, server.slept = [], []
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        monkeypatch.setattr(socket, "getaddrinfo", socket.getaddrinfo)  # OSMnx swaps it
        monkeypatch.setattr(time, "sleep", server.slept.append)
        monkeypatch.setattr(
            osmnx.settings, "overpass_url", f"http://127.0.0.1:{server.server_port}"
        )
        monkeypatch.setattr(osmnx.settings, "cache_folder", tmp_path / "cache")
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def download(*places, **options):
    sales = gpd.GeoDataFrame(geometry=shapely.points(places or [(2.05, 48.025)]), crs=4326)
    return layers_from(LayerOptions(download=True, **options), None, sales)


def test_the_sales_surroundings_are_downloaded_once(server):
    for _ in range(2):
        streets, measuring = download()
        assert streets["name"].tolist() == ["Near"]
        assert streets.attrs["sources"] == ["© OpenStreetMap contributors (ODbL)"]
        assert measuring["buildings"]["height"].tolist() == ["9"]
        assert measuring["places"]["kind"].tolist() == ["shop"]
        assert len(server.queries) == 2
    assert "'highway'='motorway'" in server.queries[0]
    assert osmnx.settings.use_cache and not osmnx.settings.requests_kwargs


def test_nothing_is_asked_without_the_flag_or_past_the_limit(server):
    with pytest.raises(InputError, match="--download"):
        layers_from(LayerOptions(), None)
    with pytest.raises(InputError, match="no area"):
        layers_from(LayerOptions(download=True), None)
    with pytest.raises(LimitError, match="2,500"):
        download((2, 48), (3, 48), (3, 49), (2, 49))
    assert server.queries == []


def test_a_misplaced_sale_does_not_stretch_the_area(server):
    with pytest.warns(GeopossWarning, match="1 point"):
        download(*[(2.05, 48.025)] * 5, (48.025, 2.05))
    assert len(server.queries) == 2


@pytest.mark.parametrize(
    ("status", "text", "message"),
    [
        (500, "broken", "answered 500"),
        (429, "busy", "answered 429"),
        (200, "<html>Log in</html>", "failed"),
        (200, '{"elements": [], "remark": "runtime error: Query timed out."}', "timed out"),
    ],
)
def test_a_failure_is_reported_and_not_cached(server, status, text, message):
    good, server.reply = server.reply, (status, text)
    with pytest.raises(GeopossError, match=message):
        download()
    server.reply = good
    assert len(download()[0]) == 1


@pytest.mark.parametrize(
    ("status", "seconds"),
    [
        ("Rate limit: 0\nCurrently running queries (pid, space limit, time limit, start time):", 0),
        ("Rate limit: 2\nSlot available after: 2020-01-01T00:00:00Z, in 7 seconds.", 16),
    ],
)
def test_the_server_is_waited_for_only_as_long_as_it_asks(server, status, seconds):
    server.status = status
    assert len(download()[0]) == 1
    assert sum(server.slept) == seconds
    assert [agent.partition("/")[0] for agent in server.agents] == ["geoposs"]


def test_tags_cannot_overwrite_what_identifies_a_feature(server):
    clashing = dict.fromkeys(["id", "osm_id", "element", "members", "nodes", "lat"], "A12")
    elements = [each | {"tags": each.get("tags", {}) | clashing} for each in ELEMENTS]
    server.reply = (200, json.dumps({"elements": elements}))
    assert download()[0][["name", "osm_id"]].to_numpy().tolist() == [["Near", 1]]


def test_a_tile_that_times_out_is_fetched_in_quarters(server):
    server.first_replies = [(200, '{"elements": [], "remark": "runtime error: Query timed out."}')]
    streets, measuring = download()
    assert (streets["name"].tolist(), len(measuring["places"])) == (["Near"], 1)
    assert len(set(server.queries)) == 1 + 4 + 1


def test_an_empty_reply_and_a_server_that_has_stopped(server, tmp_path):
    server.reply = (200, '{"elements": []}')
    with pytest.raises(InputError, match="no street there"):
        download()
    server.shutdown()
    server.server_close()
    with pytest.raises(GeopossError, match=r"failed.*--osm"):
        download(work_dir=tmp_path / "other")


def grid_town(side=9, step=0.001):
    """Streets from junction to junction, with a house on each block that is higher in the east."""
    places = {
        (i, j): (2.045 + i * step, 48.021 + j * step) for i in range(side) for j in range(side)
    }
    nodes, ways = {}, []

    def way(points, **tags):
        numbers = [nodes.setdefault(point, len(nodes) + 1) for point in points]
        ways.append({"type": "way", "id": len(ways) + 1, "nodes": numbers, "tags": tags})

    for k in range(side):
        way([places[k, j] for j in range(side)], highway="residential", name=f"Avenue {k}")
        way([places[i, k] for i in range(side)], highway="residential", name=f"Street {k}")
    for (i, _), (lon, lat) in places.items():
        house = shapely.box(lon + 1e-4, lat + 1e-4, lon + 6e-4, lat + 3e-4)
        way(house.exterior.coords, building="house", height=str(6 + i))
    points = [{"type": "node", "id": n, "lon": x, "lat": y} for (x, y), n in nodes.items()]
    return points + ways


def test_the_command_needs_only_the_sales(server, tmp_path, monkeypatch):
    server.reply = (200, json.dumps({"elements": grid_town()}))
    rng = np.random.default_rng(0)
    east, north = rng.uniform(0, 0.008, 600), rng.integers(0, 9, 600) * 0.001 + 5e-5
    price = 200_000 * np.exp(100 * east + rng.normal(0, 0.1, 600))
    sales = {"price": price.round(), "year": 2024, "lon": 2.045 + east, "lat": 48.021 + north}
    monkeypatch.chdir(tmp_path)
    pd.DataFrame(sales).to_csv("sales.csv", index=False)

    words = ["run", "--download", "--sales", "sales.csv", "-o", "v.gpkg"]
    outcome = CliRunner().invoke(app, words, catch_exceptions=False)

    assert outcome.exit_code == 0, outcome.stderr
    streets = read_gpkg("v.gpkg").streets
    assert streets["name"].nunique() == 18
    assert streets.query("name == 'Avenue 4'")["fabric_height"].between(9, 10).all()
    value = streets.groupby("name")["value_money"].median()
    assert value["Avenue 7"] / value["Avenue 1"] == pytest.approx(np.exp(0.6), rel=0.15)
