"""Files, text, errors and processes: what any program needs."""
