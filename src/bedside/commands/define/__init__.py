"""`bedside define`."""
