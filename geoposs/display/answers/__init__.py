"""How each answer is shown. `catalogue` lists the questions, each declared beside its kin."""
