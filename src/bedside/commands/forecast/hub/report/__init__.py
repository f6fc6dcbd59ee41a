"""The report and the files of a hub forecast."""
