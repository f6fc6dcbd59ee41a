"""An event that happens or does not."""
