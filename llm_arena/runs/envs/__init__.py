"""What lies behind an `Env`: its episodes, its game, and its files and connections."""
