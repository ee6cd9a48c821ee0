"""Ways to choose a graph for a table, and the measures that guide them."""
