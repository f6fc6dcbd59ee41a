"""All that a kind of outcome gets by giving its measures with their influence functions."""
