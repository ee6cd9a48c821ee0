"""The report of a stored valuation, in Chromium: python benchmarks/page.py value.gpkg"""

import shutil
import sys
import tempfile
from pathlib import Path

import pandas as pd
from harness import markdown, seconds
from playwright.sync_api import Page, sync_playwright

import geoposs

# The page is answering again once it has drawn two more frames.
NEXT_FRAMES = "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"


def in_the_browser(tab: Page, path: Path, street: str) -> dict[str, float]:
    def open_page() -> None:
        tab.goto(path.as_uri())
        tab.wait_for_selector('#map[aria-busy="false"]', state="attached")

    def find_street() -> None:
        tab.fill("#search", street)
        tab.keyboard.press("Enter")
        tab.wait_for_selector("#card >> text=Why this value")

    def set_budget() -> None:
        tab.fill("#budget", "300000")
        tab.keyboard.press("Enter")
        tab.wait_for_selector("#legend >> text=Surely not")

    tab.set_default_timeout(300_000)
    steps = {"opening": open_page, "a search": find_street, "a budget": set_budget}
    return {
        name: seconds(lambda step=step: (step(), tab.evaluate(NEXT_FRAMES)))
        for name, step in steps.items()
    }


if __name__ == "__main__":
    valuation = geoposs.read_gpkg(sys.argv[1])
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        path = Path(folder) / "report.html"
        times = {"writing": seconds(lambda: valuation.to_report(path))}
        chromium = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--enable-unsafe-swiftshader"]
        )
        street = valuation.summarise().index[0]
        times |= in_the_browser(chromium.new_page(reduced_motion="reduce"), path, street)
        row = {"file": f"{path.stat().st_size / 1e6:.0f} MB"}
    row |= {name: f"{time:.1f} s" for name, time in times.items()}
    print(markdown(pd.DataFrame(row, pd.Index([f"{len(valuation.streets):,}"], name="segments"))))
