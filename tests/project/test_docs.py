"""In the manual, `sh` blocks run, `yaml` blocks are valid decks, and C++ and CMake come from compiled files."""

import re
import shutil
from pathlib import Path

import pytest
from manual import CHECKOUT, PAGES, blocks

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def squeezed(text):
    return " ".join(text.split())


@each_page
def test_commands_run_and_decks_are_valid(run, page):
    shutil.copytree(CHECKOUT / "inputs", "inputs")
    for block in blocks(page, "sh"):
        run("bash", "-euo", "pipefail", "-c", block)
    for block in blocks(page, "yaml"):
        Path("sample.yaml").write_text(block)
        run("tally", "check", "sample.yaml")


@each_page
def test_code_is_from_a_compiled_file(page):
    files = [*(CHECKOUT / "examples").glob("*.cpp"), CHECKOUT / "tests/project/consumer/CMakeLists.txt"]
    sources = [squeezed(file.read_text()) for file in files]
    for block in blocks(page, "cpp", "cmake"):
        for paragraph in block.split("\n\n"):
            assert any(squeezed(paragraph) in source for source in sources), paragraph


@each_page
def test_links_lead_somewhere(page):
    prose = re.sub(r"^```.*?^```", "", page.read_text(), flags=re.DOTALL | re.MULTILINE)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_every_strategy_is_documented(run):
    manual = (CHECKOUT / "docs/strategies.md").read_text() + (CHECKOUT / "docs/sort.md").read_text()
    sections = [part for part in run("tally", "list").stdout.split("\n\n") if part.startswith("strategies")]
    names = set(re.findall(r"^  (\w+)", "\n".join(sections), re.MULTILINE))
    assert len(names) > 15
    assert {name for name in names if f"`{name}`" not in manual} == set()
