"""Networks: filling a graph with tables, asking it questions, and judging its fit."""
