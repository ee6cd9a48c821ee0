"""Predicting one column of a table from the others."""
