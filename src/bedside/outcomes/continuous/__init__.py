"""An amount, such as a blood pressure, a cost or a length of stay."""
