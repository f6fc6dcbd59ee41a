"""`bedside track`."""
