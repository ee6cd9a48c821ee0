"""Words, figures, the page and QGIS styles. Nothing here computes a value."""
