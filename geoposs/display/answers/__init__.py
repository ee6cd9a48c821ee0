"""How each answer is shown. Related questions share a module, and `catalogue` lists them all."""
