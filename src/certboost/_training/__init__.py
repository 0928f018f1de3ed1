"""Stagewise boosting: one loop, a step rule for each algorithm, and sources of rows."""
