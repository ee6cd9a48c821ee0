from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

EXAMPLES = Path(__file__).parents[1] / "examples"
# These need real cities and some minutes, so they are stored with their outputs.
STUDIES = {EXAMPLES / "nice.ipynb", EXAMPLES / "singapore_stations.ipynb"}
NOTEBOOKS = sorted(set(EXAMPLES.glob("*.ipynb")) - STUDIES)
RESET = "%reset -f"


@pytest.fixture(scope="module")
def run_cells(tmp_path_factory):
    """One kernel for all, emptied before each notebook: its imports take longer than they do."""
    folder = tmp_path_factory.mktemp("examples")
    client = NotebookClient(
        nbformat.v4.new_notebook(), timeout=300, resources={"metadata": {"path": folder}}
    )

    def run(cells):
        client.nb.cells = [nbformat.v4.new_code_cell(RESET), *cells]
        for index, cell in enumerate(client.nb.cells):
            client.execute_cell(cell, index)

    client.reset_execution_trackers()
    with client.setup_kernel():
        yield run


@pytest.mark.notebooks
@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_the_notebook_is_stored_without_outputs_and_runs(path, run_cells):
    cells = nbformat.read(path, as_version=4).cells
    assert not any(cell.get("outputs") for cell in cells)
    run_cells(cells)
    assert any(cell.get("outputs") for cell in cells)
