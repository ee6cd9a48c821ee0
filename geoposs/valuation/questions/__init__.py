"""What a valuation answers: about homes, budgets, areas and dates."""
