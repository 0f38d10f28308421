"""The one place where drivers, a clock, entropy and the protocol cores meet."""
