"""Geometry and graph searches on arrays. They know no metric by name."""
