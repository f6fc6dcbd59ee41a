"""One folder for each command, with all that is particular to it."""
