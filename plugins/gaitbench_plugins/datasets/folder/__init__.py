"""The user's own recordings, from a tree or a manifest."""
