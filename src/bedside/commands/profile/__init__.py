"""The study behind `profile`."""
