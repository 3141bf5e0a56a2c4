"""Dense trajectories, with patches on the walker's moving edges."""
