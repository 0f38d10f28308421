"""`python -m kamikaze`."""

from kamikaze.cli import main

main()
