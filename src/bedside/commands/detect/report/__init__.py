"""The report and tables of `detect`."""
