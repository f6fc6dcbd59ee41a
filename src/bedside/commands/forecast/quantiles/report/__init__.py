"""The report and the files of a forecast of quantiles."""
