"""What removes a row: the file's own word, a hard rule, or the user's filter."""
