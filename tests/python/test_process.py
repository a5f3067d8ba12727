"""The package in a process: imports, threads, fork and exit."""

import importlib.util
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support import need

import tally


def test_importing_starts_nothing(python):
    program = """
        import os, sys, numpy
        before = len(os.listdir("/proc/self/task"))
        import tally
        print(len(os.listdir("/proc/self/task")) - before, "torch" in sys.modules, "jax" in sys.modules)
    """
    assert python(program) == "0 False False"


def test_the_runtime_is_not_exported():
    symbols = subprocess.run(["nm", "-DC", "--defined-only", tally._host.__file__], capture_output=True, text=True)
    assert "PyInit__host" in symbols.stdout
    assert [line for line in symbols.stdout.splitlines() if " Kokkos::" in line or " tally::" in line] == []


@pytest.mark.parametrize("imports", ["import tally; tally.reduce([1]); import torch", "import torch, tally"])
def test_either_import_order_leaves_pytorch_its_threads(python, imports):
    if not importlib.util.find_spec("torch"):
        need("torch")
    program = f"""
        {imports}
        torch.set_num_threads(3)
        print(tally.scatter(torch.ones(100_000), torch.arange(100_000) % 2).tolist(), torch.get_num_threads())
    """
    assert python(program) == "[50000.0, 50000.0] 3"


def test_more_threads_than_kokkos_takes(python, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "600")
    assert python("import numpy, tally; print(tally.reduce(numpy.ones(1_000_000)))") == "1000000.0"


def test_calls_from_several_threads():
    index = np.arange(200_000) % 1000
    plan = tally.Plan(index)

    def work(number):
        values = np.full((200_000, 2), number, "f4")
        results = [tally.scatter(values, index), tally.scatter(values, index, exact=True), plan.scatter(values)]
        return all((result == 200 * number).all() for result in results)

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(work, range(16)))


def test_the_gil_is_released():
    """With no switches between threads, the main one can run before the worker ends only if a call lets it."""
    values, index, calls, stop = np.ones(500_000), np.arange(500_000) % 7, [], threading.Event()

    def work():
        while len(calls) < 200 and not stop.is_set():
            calls.append(tally.scatter(values, index, 7))

    interval, worker = sys.getswitchinterval(), threading.Thread(target=work)
    sys.setswitchinterval(1000)
    try:
        worker.start()
        stop.set()
    finally:
        sys.setswitchinterval(interval)
        worker.join()
    assert len(calls) < 200


def test_fork_after_a_parallel_call(python):
    program = """
        import os, signal, sys, numpy as np, tally
        values, index = np.ones(400_000), np.arange(400_000) % 4
        plan = tally.Plan(index)
        def right():
            return (tally.scatter(values, index) + plan.scatter(values)).tolist() == [200_000] * 4
        assert right()
        if os.fork() == 0:
            signal.alarm(60)
            (sys.exit if len(tally.backends()) == 1 else os._exit)(0 if right() else 1)
        print(os.wait()[1], right())
    """
    assert python(program) == "0 True"


def test_exit_with_a_plan_alive_and_a_thread_at_work(python):
    program = """
        import ctypes, threading, numpy as np, tally
        values, index = np.ones(100_000), np.arange(100_000) % 4
        plan, leaked, started = tally.Plan(index), tally.Plan(index), threading.Event()
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(leaked))
        def work():
            while True:
                plan.scatter(values)
                started.set()
        threading.Thread(target=work, daemon=True).start()
        started.wait()
        print(leaked.scatter(values)[0])
    """
    assert python(program) == "25000.0"


@pytest.mark.parametrize("setting", ["OMP_DYNAMIC=true", "OMP_THREAD_LIMIT=2"])
def test_sorts_work_where_openmp_may_start_fewer_threads(python, monkeypatch, setting):
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    monkeypatch.setenv(*setting.split("="))
    program = """
        import numpy as np, tally
        keys = np.random.default_rng(1).permutation(300_000)
        tally.sort(keys)
        print((keys == np.arange(300_000)).all())
    """
    assert python(program) == "True"


def test_an_exact_sum_keeps_subnormals_that_pytorch_flushes():
    torch, subnormals = need("torch"), np.full(100, 7, "i4").view("f4")
    torch.set_flush_denormal(True)
    try:
        sums = tally.scatter(subnormals, np.zeros(100, int), exact=True)
    finally:
        torch.set_flush_denormal(False)
    assert sums.view("i4").tolist() == [700]
