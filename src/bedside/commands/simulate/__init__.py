"""`bedside simulate`."""
