"""What the commands' studies share: reading and checking columns, and matching them to a model."""
