"""Errors, argument checks, limits, progress, threads and atomic writes. Nothing about rows."""
