"""Maps: the CSV format, the bundled maps and the generator."""
