"""Parsing users' tables, layers, sales and OpenStreetMap, and writing files safely."""
