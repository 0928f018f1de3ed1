"""Choose settings inside the training rows."""
