"""New rows against the certified ones."""
