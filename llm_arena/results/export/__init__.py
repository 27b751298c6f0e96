"""Games as tables, and turns as chat examples."""
