"""Our own formats, as docs/formats.md describes them, and the migrations of older ones."""
