"""Building, repairing and applying models of a time to an event."""
