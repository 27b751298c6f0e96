"""One adapter for each wire protocol. Each imports its SDK only when a player needs it."""
