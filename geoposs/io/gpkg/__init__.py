"""GeoPackages: styled tables and a record of the run."""
