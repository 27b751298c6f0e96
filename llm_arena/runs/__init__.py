"""Playing one game or many."""
