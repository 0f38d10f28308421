"""Help with testing: `fixtures` for games, which pytest finds, and `conformance` for drivers."""
