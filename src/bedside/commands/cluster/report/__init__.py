"""The report of `cluster`."""
