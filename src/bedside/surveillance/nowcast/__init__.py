"""Counts that are still being reported: the delay, the level, and what is still to come."""
