"""docs/deck.schema.json and docs/deck.md say what the parser does."""

import json
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import jsonschema
import pytest
import yaml

GOOD = [
    "{kind: reduce, size: [1000, 1e3, 1_000, 2^10], tolerance: 1e-3, workspace: 1.5 GB}",
    "{kind: grid, dims: [[2, 3], [4, 5]], keep: [], function: [one, index_sum], components: 2}",
    "{kind: scatter, bins: [4, size], indices: [sorted, {pattern: zipf, exponent: [1, 2]}], strategy: [all, racy]}",
    "{kind: scatter, indices: {pattern: particles, cells: 4, distribution: clustered, order: sorted}, fused: true}",
    "{kind: scatter, indices: {file: a.csv, column: 0, base: 1}, values: {file: a.csv, column: b, decimal: point}}",
    "{kind: scatter, keys: {file: a.csv, column: a, header: true, comments: false}}",
    "{kind: sort, type: u32, values: {list: [2, 1]}, segments: [1, mixed, {list: [0, 2]}], payload: true}",
    "{defaults: {bins: 4, samples: 2}, problems: [{kind: reduce}, {kind: scatter, output: o.npy}]}",
]
BAD = [
    "{size: 4}",
    "{kind: reduce, sise: 4}",
    "{kind: reduce, size: -1}",
    "{kind: reduce, size: many}",
    "{kind: reduce, size: []}",
    "{kind: reduce, samples: [1, 2]}",
    "{kind: reduce, samples: 0}",
    "{kind: reduce, strategy: bitonic}",
    "{kind: reduce, output: o.txt}",
    "{kind: reduce, values: {file: a.csv, entry: 1}}",
    "{kind: reduce, values: {file: a.xlsx}}",
    "{kind: reduce, values: {file: a.csv, array: x}}",
    "{kind: reduce, keys: {list: [a]}}",
    "{kind: grid, dims: [1, 1, 1, 1, 1]}",
    "{kind: scatter, indices: {pattern: mesh, order: random}}",
    "{problems: []}",
    "{problems: [{kind: reduce, sise: 4}]}",
    "{kind: reduce, problems: [{}]}",
    "{defaults: {sise: 4}, problems: [{kind: reduce}]}",
]


@pytest.fixture
def schema(checkout):
    return json.loads((checkout / "docs" / "deck.schema.json").read_text())


@pytest.fixture
def listed(tally):
    """The lines under each of `tally list`'s titles."""
    return {title: lines for title, *lines in map(str.splitlines, tally("list").stdout.split("\n\n"))}


def names(lines):
    return {line.split()[0] for line in lines}


def verdicts(tally, schema, decks):
    """For each deck, the parser's exit status and whether the schema accepts it."""
    validator = jsonschema.Draft202012Validator(schema)

    def judge(number, deck):
        Path(f"{number}.yaml").write_text(deck)
        parsed = subprocess.run([tally.program, "check", f"{number}.yaml"], capture_output=True).returncode
        return deck, (parsed, validator.is_valid(yaml.safe_load(deck)))

    with ThreadPoolExecutor(4) as pool:
        return dict(pool.map(judge, range(len(decks)), decks))


def test_the_schema_has_the_parsers_words(schema, listed):
    jsonschema.Draft202012Validator.check_schema(schema)
    known = schema["$defs"]
    assert list(known["keys"]["properties"]) == listed["keys"][0].strip().split(", ")
    assert set(known["function"]["enum"]) == names(listed["functions for a grid"])
    for kind in known["keys"]["properties"]["kind"]["enum"]:
        assert set(known[f"{kind}_strategy"]["enum"]) == names(listed[f"strategies for kind {kind}"]) | {"all"}
    for key in "values", "indices", "segments":
        assert set(known[f"{key}_pattern"]["enum"]) == names(listed[f"patterns for {key}"])


def test_the_manual_has_the_parsers_words(checkout, schema, listed):
    manual = "".join((checkout / "docs" / page).read_text() for page in ("deck.md", "files.md"))
    words = set(schema["$defs"]["keys"]["properties"])
    for title, lines in listed.items():
        words |= names(lines) if title.startswith(("patterns", "functions")) else set()
        for options in re.findall(r"options: ([a-z, ]+)", "\n".join(lines)):
            words |= set(options.split(", "))
    assert {word for word in words if not re.search(f"`{word}[`:]", manual)} == set()


def test_both_accept_and_refuse_the_same_decks(tally, schema):
    Path("a.csv").write_text("a,b\n1,2.5\n")
    assert verdicts(tally, schema, GOOD) == dict.fromkeys(GOOD, (0, True))
    assert verdicts(tally, schema, BAD) == dict.fromkeys(BAD, (2, False))


def test_both_tie_each_key_to_the_same_kinds(tally, schema):
    samples = yaml.safe_load("""{op: min, size: 8, dims: [2], keep: [], function: one, bins: 2, indices: zipf,
        index_type: i64, components: 2, out_of_range: drop, fused: false, segments: 2, payload: true,
        sources: uniform, output_type: f64, per_element: false, distribution: owned}""")
    bases = {"kind": "reduce"}, {"kind": "grid", "dims": [2]}, {"kind": "scatter", "bins": 2}, {"kind": "sort"}
    bases += {"kind": "segment", "segments": 4}, {"kind": "gather", "bins": 2}
    found = verdicts(
        tally, schema, [json.dumps(base | {key: value}) for base in bases for key, value in samples.items()]
    )
    assert {deck: pair for deck, pair in found.items() if pair not in [(0, True), (2, False)]} == {}


def test_the_shipped_decks_fit_the_schema(checkout, schema):
    decks = list((checkout / "inputs").rglob("*.yaml"))
    assert decks
    for deck in decks:
        jsonschema.validate(yaml.safe_load(deck.read_text()), schema)
