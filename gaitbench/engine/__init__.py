"""Recipes, protocols, the plan of a run, its cache and its workers."""
