"""`forecast --hub`: FluSight's categories and quantiles, scored beside other teams'."""
