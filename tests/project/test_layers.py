"""Each folder includes only the folders below it, as docs/architecture.md draws them."""

import re

import pytest
from manual import CHECKOUT

BELOW = {
    "tally": [],
    "runtime": ["tally"],
    "app/common": ["runtime/types.hpp"],
    "app/deck": ["app/common"],
    "app/data": ["app/common", "app/deck"],
    "app/report": ["app/common", "app/deck", "app/data"],
}


def sources(folder):
    files = sorted((CHECKOUT / "src" / folder).rglob("*.[ch]pp"))
    assert files
    return [(file.name, file.read_text()) for file in files]


@pytest.mark.parametrize("folder", BELOW)
def test_includes_point_downwards(folder):
    for name, text in sources(folder):
        for header in re.findall(r'^#include "(.*)"', text, re.MULTILINE):
            assert header.startswith((f"{folder}/", *BELOW[folder])), f"{name} includes {header}"


@pytest.mark.parametrize("folder", ["tally", "runtime", "app/run"])
def test_no_arithmetic_relies_on_long_double(folder):
    """It is a plain double on some machines, and on POWER a pair of them, with no wider exponent."""
    assert [name for name, text in sources(folder) if re.search(r"^[^/\n]*long double", text, re.MULTILINE)] == []
