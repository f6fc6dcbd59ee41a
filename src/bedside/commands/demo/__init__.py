"""`bedside demo`."""
