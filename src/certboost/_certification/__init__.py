"""Turn counts and margins into claims, and claims into certificates."""
