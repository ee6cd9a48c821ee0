"""The page that the report and `explore` share: one HTML file with its map library inside."""
