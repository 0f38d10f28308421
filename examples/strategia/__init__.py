"""Strategia: a small war on a grid, as a dialogue between a kernel and its players."""
