"""A run's plan, as it is stored."""
