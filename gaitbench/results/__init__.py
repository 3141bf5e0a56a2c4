"""The leaderboard database, and results as files."""
