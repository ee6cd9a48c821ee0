"""What removes a row: a flag or a term in the file, a hard rule, or the user's filter."""
