"""Runs the game as `python -m t2net`."""

from t2net.cli import main

main()
