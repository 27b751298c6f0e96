"""`llm-arena view`: a local server that shows the runs under a folder, and follows them live."""
