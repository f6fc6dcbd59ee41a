"""`forecast --quantiles`: the value itself, with intervals."""
