"""`discover`: which variables matter, and how they connect."""
