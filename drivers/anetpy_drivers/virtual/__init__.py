"""Serial hardware made of pseudo-terminals, for trying and testing games without any. POSIX only.

`python -m anetpy_drivers.virtual --help` runs it from a terminal.
"""

import sys

if sys.platform == "win32":
    raise ImportError("virtual cables and modems need pseudo-terminals, which Windows lacks")

from anetpy_drivers.virtual.cable import Cable
from anetpy_drivers.virtual.modems import ModemPair

__all__ = ["Cable", "ModemPair"]
