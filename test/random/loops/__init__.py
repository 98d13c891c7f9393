"""Generates a case with one marked loop. See generate.py."""
