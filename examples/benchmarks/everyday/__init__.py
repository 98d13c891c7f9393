"""Everyday loops, each described once and spelled in many ways."""
