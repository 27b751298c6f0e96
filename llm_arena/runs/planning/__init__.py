"""From a tournament file or a suite to a plan."""
