"""What sales and homes go through before they are trusted, however they were read."""
