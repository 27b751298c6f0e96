"""Games as people are shown them, on a screen or a page."""
