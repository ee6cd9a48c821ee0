"""Write docs/columns.md from the layer declarations: python docs/make_columns.py"""

import importlib
from pathlib import Path

from geoposs.data_schemas.schema import Layer

PAGE = Path(__file__).with_name("columns.md")
MODULES = ("streets", "sales", "surroundings", "geopackage")
HEADING = """# Columns

Every layer that geoposs reads or writes, generated from `data_schemas/`. Required columns are in
bold, and `*` stands for a class number or a metric. The metrics are in [metrics.md](metrics.md).
"""


def section(layer: Layer) -> str:
    lines = [f"## {layer.name} ({layer.geometry or 'table'})", "", layer.meaning, ""]
    if layer.columns:
        lines += ["| column | type | unit | meaning |", "|---|---|---|---|"]
    for column in layer.columns:
        name = f"**`{column.name}`**" if column.required else f"`{column.name}`"
        bounds = {"from": column.minimum, "to": column.maximum}
        kind = " ".join([column.kind, *(f"{k} {v:g}" for k, v in bounds.items() if v is not None)])
        lines.append(f"| {name} | {kind} | {column.unit} | {column.meaning} |")
    return "\n".join(lines).rstrip() + "\n"


def page() -> str:
    declared = [
        value
        for name in MODULES
        for value in vars(importlib.import_module(f"geoposs.data_schemas.{name}")).values()
        if isinstance(value, Layer)
    ]
    return "\n".join([HEADING, *map(section, dict.fromkeys(declared))])


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
