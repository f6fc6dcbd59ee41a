"""The study behind `cluster`."""
