"""What about a street explains its value, once location is taken out."""
