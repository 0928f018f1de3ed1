"""Which rows are sealed, which belong together, and signs that rows depend on each other."""
