"""Puts a run's results into docs/performance.md, between the markers that the page has for them."""

import os
import platform
import re
from importlib.metadata import version
from pathlib import Path

DOCS = Path(__file__).parent.parent / "docs"
PAGE = DOCS / "performance.md"
CHART = DOCS / "images" / "performance.png"
PACKAGES = ("anetpy", "pyenet", "kcp", "aioquic", "cryptography", "msgspec")


def fill(section: str, markdown: str) -> None:
    opening, closing = f"<!-- {section} -->\n", f"<!-- /{section} -->"
    before, rest = PAGE.read_text(encoding="utf-8").split(opening)
    _, after = rest.split(closing)
    PAGE.write_text(f"{before}{opening}\n{markdown}\n\n{closing}{after}", encoding="utf-8")


def machine() -> str:
    models = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    processor = models[0] if models else platform.machine()
    kernel = platform.release().partition("-")[0]
    packages = ", ".join(f"{package} {version(package)}" for package in PACKAGES)
    return (
        f"Measured on {os.cpu_count()} cores ({processor}), Linux {kernel}, "
        f"Python {platform.python_version()}, with {packages}. "
        f"Load average, the benchmark's own included: {os.getloadavg()[2]:.1f}."
    )
