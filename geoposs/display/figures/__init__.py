"""Maps and charts on matplotlib axes."""
