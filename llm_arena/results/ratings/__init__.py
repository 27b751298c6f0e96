"""From recorded games to a leaderboard."""
