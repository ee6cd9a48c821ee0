"""Run the chosen metrics: in tiles, here or on a cluster, with a work folder."""
