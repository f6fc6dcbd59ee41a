"""`nowcast`: the latest counts, allowing for the reports that are still to come."""
