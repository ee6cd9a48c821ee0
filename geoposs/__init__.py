"""Street values from sparse sales."""
