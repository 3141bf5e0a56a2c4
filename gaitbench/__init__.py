"""A benchmark platform for gait recognition."""
