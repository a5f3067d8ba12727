"""The manual's pages, and the samples and commands in them."""

import re
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
PAGES = [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").glob("*.md"))]
SETS_UP = re.compile(r"(\./dev|docker|cmake|export) |Kokkos_ROOT=")


def blocks(page, *languages):
    return re.findall(rf"^```(?:{'|'.join(languages)})\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def console_commands(page):
    return [
        command for block in blocks(page, "console") for command in re.findall(r"^\$ (.*?)(?: +#.*)?$", block, re.M)
    ]


def benchmark_commands():
    return [command for page in PAGES for command in console_commands(page) if not SETS_UP.match(command)]


def setup_commands():
    """Those that build, install or use a container, in their order: each page's blocks, then its tables."""
    found = [console_commands(page) + re.findall(r"\| `([^`]+)`", page.read_text()) for page in PAGES]
    return [command for commands in found for command in commands if SETS_UP.match(command)]
