"""One adapter for each API, and what they share. Only these import the providers' SDKs."""
