"""Models of ordered levels."""
