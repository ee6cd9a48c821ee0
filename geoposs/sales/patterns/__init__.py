"""What the prices suggest of rows and columns. A pattern removes no row."""
