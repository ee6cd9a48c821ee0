"""Run a notebook of real data, and store its outputs.

python benchmarks/studies.py DATA examples/nice.ipynb
"""

import base64
import io
import os
import sys
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from PIL import Image


def with_a_palette(png: str) -> str:
    """This keeps the notebook at a third of its size."""
    picture = Image.open(io.BytesIO(base64.b64decode(png))).convert("RGB").quantize(256)
    picture.save(small := io.BytesIO(), "PNG", optimize=True)
    return base64.b64encode(small.getvalue()).decode("ascii")


if __name__ == "__main__":
    os.environ["GEOPOSS_DATA"] = str(Path(sys.argv[1]).resolve())
    notebook = NotebookClient(nbformat.read(sys.argv[2], 4), record_timing=False).execute()
    for cell in notebook.cells:
        for shown in (output.get("data", {}) for output in cell.get("outputs", [])):
            if "image/png" in shown:
                shown["image/png"] = with_a_palette(shown["image/png"])
    nbformat.write(notebook, sys.argv[2])
