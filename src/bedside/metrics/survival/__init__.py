"""Measures of time to an event, under right censoring and competing events."""
