"""`python -m gamenet`."""

from gamenet.cli import main

main()
