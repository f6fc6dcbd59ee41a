"""`bedside calibrate`."""
