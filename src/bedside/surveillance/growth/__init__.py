"""How fast a series is growing: its rate, and the reproduction number."""
