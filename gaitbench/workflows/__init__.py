"""What each command does, as a plain Python call."""
