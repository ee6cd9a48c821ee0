"""Older formats, rewritten as they are read. Nothing else knows that they existed."""
