"""Ranks, fusion, intervals and paired tests, as pure functions."""
