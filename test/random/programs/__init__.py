"""Generates whole programs, which mix launches with everything else that a host does."""
