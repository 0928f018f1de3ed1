"""Versioned files, which every later release must open."""
