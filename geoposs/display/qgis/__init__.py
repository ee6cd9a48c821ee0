"""What makes a GeoPackage open as maps in QGIS."""
