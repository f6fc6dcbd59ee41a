"""One of several levels that have an order, such as a grade or a score of disability."""
