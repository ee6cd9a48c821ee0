"""Write docs/columns.md from the layer declarations: python docs/make_columns.py"""

from pathlib import Path

from geoposs.data_schemas.geopackage import METRICS, RUN, SHAP
from geoposs.data_schemas.sales import PLACED_SALES, SALES
from geoposs.data_schemas.schema import Layer
from geoposs.data_schemas.streets import STREETS, VALUED_STREETS
from geoposs.data_schemas.surroundings import SURROUNDINGS

PAGE = Path(__file__).with_name("columns.md")
READ = (STREETS, SALES, *SURROUNDINGS)
WRITTEN = (VALUED_STREETS, PLACED_SALES, SHAP, METRICS, RUN)
HEADING = """# Columns

Every layer that geoposs reads or writes, generated from `data_schemas/`. Required columns are in
bold, and `*` stands for a class number or a metric. The metrics are in [metrics.md](metrics.md).
"""


def section(layer: Layer) -> str:
    direction = "out" if layer in WRITTEN else "in"
    shape = "A table." if layer.geometry == "none" else f"{layer.geometry.capitalize()}."
    lines = [f"## {layer.name} ({direction})", "", f"{shape} {layer.meaning}", ""]
    if layer.columns:
        lines += ["| column | type | unit | meaning |", "|---|---|---|---|"]
    for column in layer.columns:
        name = f"**`{column.name}`**" if column.required else f"`{column.name}`"
        bounds = {"from": column.minimum, "to": column.maximum}
        kind = " ".join([column.kind, *(f"{k} {v:g}" for k, v in bounds.items() if v is not None)])
        lines.append(f"| {name} | {kind} | {column.unit} | {column.meaning} |")
    return "\n".join(lines).rstrip() + "\n"


def page() -> str:
    return "\n".join([HEADING, *map(section, READ + WRITTEN)])


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
