"""The turn protocol: the tools, and how a reply's calls are checked and run."""
