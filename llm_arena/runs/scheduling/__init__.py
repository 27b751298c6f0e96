"""Playing a plan's games at once, in this process, in workers or on a cluster."""
