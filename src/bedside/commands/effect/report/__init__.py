"""The report of `effect`."""
