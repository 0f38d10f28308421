"""Kamikaze: bombs in a maze, in real time, with a host that has the last word."""
