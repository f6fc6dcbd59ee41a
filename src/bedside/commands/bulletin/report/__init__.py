"""The page, figures and table of `bulletin`."""
