"""No mistake, signal or shortage costs a file or a finished case."""

import csv
import json
import resource
import signal
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

SMALL = "{kind: reduce, size: 100, samples: 1}"


def contents():
    return {path: path.read_bytes() for path in Path().iterdir() if path.is_file()}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--set", "output=in.csv"], "is an input"),
        (["--set", "output=link.csv"], "is an input"),
        (["--csv", "./in.csv"], "is an input"),
        (["--csv", "other.yaml"], "named like a deck"),
        (["--csv", "old.json"], "also written by --json"),
        (["--csv", "absent/results.csv"], "cannot write"),
        (["--csv", "."], "cannot write"),
        (["--set", "output=absent/out.npy"], "cannot write"),
        (["--set", "output={strategy}.npy", "--set", "seed=[1, 2]"], "put {case} in the path"),
        (["--set", "size=x"], "must be a whole number"),
    ],
)
def test_refused_before_any_file_changes(tally, arguments, cause):
    deck = "{kind: reduce, values: {file: in.csv}}"
    for name, text in {"deck.yaml": deck, "in.csv": "1\n2\n", "old.json": "precious"}.items():
        Path(name).write_text(text)
    Path("link.csv").symlink_to("in.csv")
    before = contents()
    assert cause in tally.refusal(deck, "--json", "old.json", *arguments)
    assert contents() == before


def test_a_replaced_file_keeps_its_mode_and_its_link(tally):
    Path("kept.json").touch(0o640)
    Path("results.json").symlink_to("kept.json")
    with Path("kept.json").open() as reader:
        assert len(tally.run(SMALL)) == 1
        assert reader.read() == ""  # a new file took its place
    assert Path("results.json").is_symlink()
    assert Path("kept.json").stat().st_mode & 0o777 == 0o640


@contextmanager
def in_an_endless_case(tally, quick_cases, hangup=signal.SIG_DFL):
    quick = f"{{kind: reduce, size: 100, samples: 1, seed: {list(range(quick_cases))}}}"
    Path("deck.yaml").write_text(f"problems:\n- {quick}\n- {{name: endless, kind: reduce, size: 2^24, samples: 1e6}}")
    command = [tally.program, "run", "deck.yaml", "--json", "r.json", "--csv", "r.csv"]

    def set_signals():
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # a background job ignores it
        signal.signal(signal.SIGHUP, hangup)

    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, preexec_fn=set_signals
    ) as run:
        try:
            assert any(line.startswith("endless") for line in run.stdout)
            yield run
        finally:
            run.kill()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_a_signal_keeps_the_finished_cases(tally, number):
    cases = 200 if number == signal.SIGKILL else 1
    with in_an_endless_case(tally, cases) as run:
        run.send_signal(number)
        assert run.wait(30) == -number
        assert number == signal.SIGKILL or "stopped after 1 of 2 cases" in run.stderr.read()
    root = json.loads(Path("r.json").read_text())
    assert (root["complete"], [row["status"] for row in root["results"]]) == (False, ["pass"] * cases)
    assert len(Path("r.csv").read_text().splitlines()) == cases + 1
    assert len(contents()) == 3


def test_a_long_run_saves_during_a_slow_case(tally):
    with in_an_endless_case(tally, 510):
        deadline = time.monotonic() + 60
        while len(json.loads(Path("r.json").read_text())["results"]) < 510:
            assert time.monotonic() < deadline
            time.sleep(0.1)


def test_nohup_keeps_a_run_going(tally):
    with in_an_endless_case(tally, 1, signal.SIG_IGN) as run:
        run.send_signal(signal.SIGHUP)
        run.send_signal(signal.SIGTERM)
        assert run.wait(30) == -signal.SIGTERM


def run_with_room(tally, size, *arguments):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    return tally("run", "deck.yaml", "--quiet", "--json", "r.json", *arguments, status=3, preexec_fn=limit)


def test_a_full_disk_keeps_the_finished_cases(tally):
    Path("deck.yaml").write_text(SMALL)
    done = run_with_room(tally, 4096, "--set", f"seed={list(range(20))}")
    saved = json.loads(Path("r.json").read_text())["results"]
    assert "cannot write r.json" in done.stderr
    assert len(saved) > 1
    assert json.loads(done.stdout)["results"][:-1] == saved
    assert len(contents()) == 2


def test_an_output_that_does_not_fit_leaves_the_old_one(tally):
    Path("deck.yaml").write_text("{kind: sort, size: 10000, output: out.npy}")
    Path("out.npy").write_text("precious")
    assert "cannot write out.npy" in run_with_room(tally, 4096).stderr
    assert Path("out.npy").read_text() == "precious"
    assert len(json.loads(Path("r.json").read_text())["results"]) == 1


def test_one_case_out_of_memory_spares_the_others(tally):
    rows = tally.run("{kind: sort, size: [10, 2^44, 20]}", status=3)
    assert [row["status"] for row in rows] == ["pass", "skipped", "pass"]
    assert "TiB of " in rows[1]["reason"]


def test_a_name_stays_text(tally):
    name = '=cmd|"x",../\x1b[2J\n$\\alpha$ \u00e9'
    Path("deck.yaml").write_text(json.dumps({"name": name, "kind": "reduce", "size": 9, "output": "{case}.npy"}))
    done = tally("run", "deck.yaml", "--json", "r.json", "--csv", "r.csv")
    [row] = json.loads(Path("r.json").read_text())["results"]
    [line] = csv.DictReader(Path("r.csv").read_text().splitlines())
    assert row["problem"] == name
    assert line["problem"].startswith('\'=cmd|"x",../')
    assert "\x1b" not in done.stdout + line["problem"]
    assert Path(row["case_id"] + ".npy") in contents()
