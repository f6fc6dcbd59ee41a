"""A regression for use by hand: a nomogram, and a score in whole points."""
