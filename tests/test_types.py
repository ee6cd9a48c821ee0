"""Editors and mypy see the real signatures of the accessor's methods and of the lazy names."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

import geoposs

pytest.importorskip("mypy")

ROOT = Path(__file__).parents[1]
METHODS = [name for name in vars(geoposs.PossAccessor) if not name.startswith("_")]
# An ignore that is not needed is itself an error, so each one here asserts a refusal.
PROGRAM = """
from typing import Any, assert_type

import geoposs

streets: Any
sales: Any
poss = geoposs.PossAccessor(streets)

model = assert_type(poss.fit(seed=0), geoposs.Model)
assert_type(poss.value(sales, traits=["rooms"]), geoposs.Valuation)
assert_type(geoposs.load_model("model.json"), geoposs.Model)
poss.predict(model)

poss.fit(sead=0)  # type: ignore[call-arg]
poss.fit(seed="0")  # type: ignore[arg-type]
poss.predict("model.json")  # type: ignore[arg-type]
poss.attach()  # type: ignore[call-arg]
poss.measure(radii=600j)  # type: ignore[arg-type]
poss.value(sales).no_such_question()  # type: ignore[attr-defined]
geoposs.read_sales("sales.csv", prize="paid")  # type: ignore[call-arg]
"""


def test_mypy_refuses_wrong_calls_and_knows_every_signature(tmp_path):
    names = [*(f"poss.{name}" for name in METHODS), *(f"geoposs.{n}" for n in geoposs.__all__)]
    program = tmp_path / "program.py"
    program.write_text(PROGRAM + "".join(f"reveal_type({name})\n" for name in names))
    command = [sys.executable, "-m", "mypy", "--follow-imports=silent", program]
    checked = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    assert checked.returncode == 0, checked.stdout + checked.stderr

    revealed = dict(zip(names, re.findall(r'Revealed type is "(.*)"', checked.stdout), strict=True))
    vague = {name for name, kind in revealed.items() if re.match(r"Any|def \(\*Any", kind)}
    assert vague == set()
