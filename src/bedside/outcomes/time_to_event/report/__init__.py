"""What reports say of risks at a horizon."""
