"""Alert levels for the coming periods, with the backtest that says how far to trust them."""
