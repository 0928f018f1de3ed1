"""The route from rows to a certificate, and the entry points that take it."""
