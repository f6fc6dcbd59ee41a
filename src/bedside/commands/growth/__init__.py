"""`growth`: how fast each series is growing or falling, and its reproduction number."""
