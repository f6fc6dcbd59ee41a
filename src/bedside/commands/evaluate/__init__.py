"""`bedside evaluate`."""
