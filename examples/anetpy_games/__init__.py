"""The plumbing that the example games share. Only `window` and `fonts` load pygame."""

import os

# pygame greets on standard output, where results are printed.
os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
