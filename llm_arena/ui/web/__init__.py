"""Static pages: a replay, a report of puzzles, and a leaderboard's site."""
