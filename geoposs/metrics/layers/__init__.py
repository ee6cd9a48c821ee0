"""The layers that metrics read: cleaned, surveyed, and served tile by tile."""
