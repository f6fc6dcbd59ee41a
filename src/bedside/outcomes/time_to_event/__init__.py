"""The time to an event, in patients who were not all followed until they had it."""
