"""Dense trajectories with divergence, curl and shear descriptors."""
