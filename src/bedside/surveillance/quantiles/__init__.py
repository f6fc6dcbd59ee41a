"""Forecasts of the value itself, as quantiles."""
