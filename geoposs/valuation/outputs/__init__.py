"""A result as a GeoPackage, a page and figures: each gathers its numbers and hands them on."""
