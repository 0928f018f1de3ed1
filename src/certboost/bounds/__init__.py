"""Error and margin bounds, as functions of counts, margins and evidence."""
