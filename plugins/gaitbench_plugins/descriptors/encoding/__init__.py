"""Descriptors that encode trajectories with a learned dictionary."""
