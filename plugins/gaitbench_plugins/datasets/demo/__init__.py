"""The embedded data set: generated people, filmed by four calibrated cameras."""
