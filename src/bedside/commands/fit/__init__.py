"""Build a risk model, and learn how good it really is."""
