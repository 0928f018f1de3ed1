"""Train a vote of stumps on a grid that pilot rows fix, for the methods with no holdout."""
