"""The streets on a Leaflet map, for notebooks."""

import folium
import geopandas as gpd
import pandas as pd
from folium.template import Template

from geoposs.errors import LimitError
from geoposs.report.payload import MOST_SEGMENTS, payload
from geoposs.report.rendering import render
from geoposs.streets.crs import require_crs

_DEGREES_PER_METRE = 1e-5


class _Streets(folium.MacroElement):
    _template = Template(
        """
        {% macro header(this, kwargs) %}<style>{{ this.style }}</style>{% endmacro %}
        {% macro script(this, kwargs) %}
        {{ this.code }}
        exploreStreets({{ this._parent.get_name() }}, "{{ this.streets }}");
        {% endmacro %}
        """
    )

    def __init__(self, streets: str) -> None:
        super().__init__()
        self.streets = streets
        self.style = render("street.css")
        self.code = render("street.js") + "\n" + render("explore.js")


def check_size(streets: gpd.GeoDataFrame) -> None:
    if len(streets) > MOST_SEGMENTS:
        raise LimitError(
            f"An interactive map holds up to {MOST_SEGMENTS:,} segments, and these are "
            f"{len(streets):,}. Explore a part, such as streets.cx[x0:x1, y0:y1], or use to_gpkg()."
        )


def explorer(streets: gpd.GeoDataFrame, shap: pd.DataFrame | None, tiles: str | None) -> folium.Map:
    require_crs(streets, "streets")
    lines = streets.geometry.to_crs(4326)
    west, south, east, north = map(float, lines.total_bounds)
    canvas = folium.Map(tiles=tiles, prefer_canvas=True, control_scale=True, zoom_snap=0.25)
    canvas.fit_bounds([[south, west], [north, east]])
    _Streets(payload(streets, lines.to_numpy(), _DEGREES_PER_METRE, shap)).add_to(canvas)
    return canvas
