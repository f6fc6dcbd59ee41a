"""What a forecast hub adds to a forecast of quantiles: its rules, targets and files."""
