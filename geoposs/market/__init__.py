"""What a home sells for, from its traits, its date and its place, and how sure that is."""
