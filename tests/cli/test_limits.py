"""Past a limit, refusal is quick and small."""

import gzip
import struct
import subprocess
import sys
from pathlib import Path

import pytest

# A child starts with its parent's peak memory, so a small parent measures it.
MEASURE = """
import resource, subprocess, sys
status = subprocess.call(sys.argv[1:])
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(status, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024)
"""

HUNDRED = list(range(1, 101))
ALIASES = "a0: &a0 [1]\n" + "".join(f"a{i + 1}: &a{i + 1} [{f'*a{i}, ' * 9}]\n" for i in range(12))
NPY_HEADER = b"{'descr': '<f8', 'fortran_order': False, 'shape': (1000000000000,), }\n"
FILES = {
    "a.npy": b"\x93NUMPY\1\0" + struct.pack("<H", len(NPY_HEADER)) + NPY_HEADER + bytes(8),
    "sparse.mtx": b"%%MatrixMarket matrix coordinate real general\n9 9 1000000000000\n1 1 1\n",
    "dense.mtx": b"%%MatrixMarket matrix array real general\n1000000 1000000\n1\n",
    "deep.json": b"[" * 1_000_000,
    "long.json": b'[{"pattern": "UNIFORM:16:1", "count": 1e12}]',
    "bomb.csv.gz": gzip.compress(b"0\n" * 2**22) * 500,
    "line.csv": b"1" * (2**20 + 1),
    "far.txt": b"0\n99999999999999\n",
}

CASES = {
    "deck size": ("#" * 2**20, 2, "at most 512.0 KiB"),
    "nesting": ("size: " + "[" * 200_000, 2, "nested more than 32"),
    "aliases": (ALIASES, 2, "aliases expand"),
    "one sweep": (f"{{kind: scatter, size: {HUNDRED}, bins: {HUNDRED}, seed: {HUNDRED}}}", 2, "more than 20000 cases"),
    "many sweeps": (f"defaults: {{kind: sort, size: {HUNDRED}}}\nproblems: {[{}] * 999}", 2, "more than 20000 cases"),
    "swept list": (
        f"{{kind: sort, values: {{list: {[1] * 100_000}}}, seed: {HUNDRED}, team_size: {HUNDRED}}}",
        2,
        "16.0 MiB",
    ),
    "memory": ("{kind: scatter, size: 2^44, bins: 4}", 3, "is free"),
    "far index": ("{kind: scatter, indices: {file: far.txt}}", 3, "is free"),
    "long trace": ("{kind: scatter, bins: 9, out_of_range: drop, indices: {file: long.json}}", 3, "is free"),
    "npy header": ("{kind: reduce, values: {file: a.npy}}", 2, "8 bytes follow"),
    "sparse header": ("{kind: reduce, values: {file: sparse.mtx}}", 2, "entries are declared"),
    "dense header": ("{kind: reduce, values: {file: dense.mtx}}", 2, "entries are declared"),
    "unpacked size": ("{kind: reduce, values: {file: bomb.csv.gz}}", 2, "unpacks to more than 128.0 MiB"),
    "line length": ("{kind: reduce, values: {file: line.csv}}", 2, "longer than 1.0 MiB"),
    "json nesting": ("{kind: scatter, indices: {file: deep.json}}", 2, "nested more than 32"),
}


def measure(tally, command, deck):
    Path("deck.yaml").write_text(deck)
    done = subprocess.run(
        [sys.executable, "-c", MEASURE, tally.program, command, "deck.yaml"], capture_output=True, text=True, timeout=60
    )
    status, seconds, peak = map(float, done.stdout.split()[-3:])
    return status, seconds, peak, done.stderr


@pytest.mark.parametrize("name", CASES)
def test_refusal_is_cheap(tally, name):
    deck, expected_status, cause = CASES[name]
    for file, content in FILES.items():
        Path(file).write_bytes(content)
    status, seconds, peak, message = measure(tally, "run", deck)
    print(f"{name}: {seconds:.2f} s, {peak / 1e6:.0f} MB")
    assert status == expected_status
    assert cause in message
    if seconds < 1 and peak < 200e6:  # processor time, which other work on the machine does not stretch
        return
    _, start_seconds, start_peak, _ = measure(tally, "check", "kind: reduce")
    if start_seconds > 0.3 or start_peak > 100e6:
        pytest.skip("starting this build, with a GPU or a sanitizer, takes much of the allowance")
    pytest.fail(f"the refusal took {seconds:.2f} s and {peak / 1e6:.0f} MB")
