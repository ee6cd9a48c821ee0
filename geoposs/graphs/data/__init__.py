"""Imprecise cases, and the small tables of degrees that they give."""
