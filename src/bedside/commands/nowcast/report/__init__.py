"""The report and tables of `nowcast`."""
