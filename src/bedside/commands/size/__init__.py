"""`bedside size`."""
