"""Compiled loops: plain functions of arrays and scalars, which trust their arguments.

Numba's disk cache does not notice a change to a kernel in another file, so kernels that call one
another share a file.
"""
