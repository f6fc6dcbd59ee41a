"""`bedside predict`."""
