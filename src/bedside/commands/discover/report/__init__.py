"""The report of `discover`."""
