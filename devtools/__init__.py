"""What the tests and the benchmarks both need. It is not installed."""
