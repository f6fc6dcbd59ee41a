"""The page, figures and tables of `growth`."""
