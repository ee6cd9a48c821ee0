"""Streets, buildings, places and landscape from OpenStreetMap."""

from geoposs.io.osm.extract import read_osm

__all__ = ["read_osm"]
