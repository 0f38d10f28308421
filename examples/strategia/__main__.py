"""`python -m strategia`."""

from strategia.cli import main

main()
