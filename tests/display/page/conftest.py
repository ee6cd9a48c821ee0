import os
import shutil
from contextlib import contextmanager

import geopandas as gpd
import pytest
import shapely


@pytest.fixture(scope="session")
def districts(town):
    west, south, east, north = town.streets.total_bounds
    middle = (west + east) / 2
    halves = [shapely.box(west, south, middle, north), shapely.box(middle, south, east, north)]
    return gpd.GeoDataFrame(
        {"name": ["Westside", "Eastside"]}, geometry=halves, crs=town.streets.crs
    )


@pytest.fixture(scope="module")
def opened():
    """Open a file in Chromium, offline. The page must ask for nothing and raise nothing."""
    give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        give_up("Chromium is not installed: apt-get install chromium")
    from playwright.sync_api import sync_playwright

    @contextmanager
    def open_page(path, address="", *, before=None, fetches=False, **device):
        tab, trouble = chromium.new_page(offline=True, reduced_motion="reduce", **device), []
        tab.on("pageerror", lambda error: trouble.append(error))
        tab.on("console", lambda message: message.type == "error" and trouble.append(message.text))
        tab.on("request", lambda request: request.url[:4] == "http" and trouble.append(request))
        if before:
            tab.add_init_script(before)
        tab.goto(path.as_uri() + address)
        tab.frames[-1].wait_for_selector('#map[aria-busy="false"]', state="attached")
        yield tab
        tab.close()
        assert bool(trouble) if fetches else trouble == []

    with sync_playwright() as playwright:
        # With no graphics card, WebGL is drawn in software.
        chromium = playwright.chromium.launch(
            executable_path=program, args=["--enable-unsafe-swiftshader"]
        )
        yield open_page
