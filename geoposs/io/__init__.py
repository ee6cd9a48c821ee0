"""Files in, and the GeoPackage out."""
