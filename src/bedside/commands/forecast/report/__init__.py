"""The report and tables of a forecast."""
