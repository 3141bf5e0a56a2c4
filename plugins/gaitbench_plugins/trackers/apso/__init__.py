"""Markerless motion capture from calibrated cameras, by annealed particle swarms."""
