"""hone as a guest: memory, threads, signals and fork."""

import os
import subprocess
import sys
import textwrap
import threading
from concurrent.futures import ThreadPoolExecutor

import hone
import numpy as np
import pytest
from systems import assert_close, general, integers

PRELUDE = """
import os, signal
import hone, numpy as np, threadpoolctl
rng = np.random.default_rng(0)
"""


def in_new_process(program, prelude=PRELUDE):
    """With four threads, however many cores there are."""
    return subprocess.run(
        [sys.executable, "-c", prelude + textwrap.dedent(program)],
        env={**os.environ, "OMP_NUM_THREADS": "4", "OPENBLAS_NUM_THREADS": "1"},
        stdout=subprocess.PIPE,
        text=True,
        check=True,
        timeout=300,
    ).stdout.split()


@pytest.mark.parametrize("matrix", ["a", "a.T", "a[1:, 1:]"])
def test_the_matrix_is_not_copied(matrix):
    """The factors are half the size of A."""
    (growth,) = in_new_process(f"""
        a = rng.random((3000, 3000))
        peak = lambda: 1024 * int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
        before = peak()
        hone.solve({matrix}, np.ones(len({matrix})), precision="fp32", fallback=False)
        print((peak() - before) / a.nbytes)
        """)
    assert 0.4 < float(growth) < 1


def test_other_threads_run_during_a_solve():
    """With so long an interval, this thread only gets the GIL when the other lets it go."""
    a, b = general(1500), np.ones(1500)
    phases = []
    solver = threading.Thread(target=lambda: hone.solve(a, b, progress=phases.append))
    seen = set()
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        solver.start()
        while solver.is_alive():
            seen.add(len(phases))
            solver.join(1e-4)
    finally:
        sys.setswitchinterval(interval)
    assert any(0 < count < len(phases) for count in seen)


def test_threads_may_share_factors():
    a = general(200)
    kept = hone.Lu(a)
    solutions = [integers((200,), seed=seed) for seed in range(16)]
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda x: kept.solve(a @ x), solutions))
    assert_close(np.array(found), np.array(solutions), a)


def test_ctrl_c_cancels_and_the_next_solve_works():
    printed = in_new_process("""
        # A shell starts its background jobs with this signal ignored.
        signal.signal(signal.SIGINT, signal.default_int_handler)
        a = rng.random((1500, 1500))
        phases = []
        def listen(progress):
            phases.append(progress.phase)
            signal.raise_signal(signal.SIGINT)
        try:
            hone.solve(a, a[:, 0], progress=listen)
        except KeyboardInterrupt:
            print(*phases, hone.solve(a, a[:, 0])[0].round(6))
        """)
    assert printed == ["factoring", "1.0"]


def test_a_listener_can_cancel():
    with pytest.raises(hone.SolveError, match="cancelled"):
        hone.solve(general(600), np.ones(600), progress=lambda _: False)


@pytest.mark.parametrize("user_api", [None, "blas", "openmp"])
def test_threadpoolctl_is_obeyed(user_api):
    """OpenMP starts its threads when they are first wanted, and keeps them."""
    printed = in_new_process(f"""
        a = rng.random((1000, 1000))
        for limit in (1, 2, None):
            with threadpoolctl.threadpool_limits(limit, {user_api!r}):
                before = len(os.listdir("/proc/self/task"))
                hone.solve(a, a[:, 0])
                print(len(os.listdir("/proc/self/task")) - before)
        """)
    assert printed == ["0", "1", "2"]


def test_a_child_can_solve_after_fork():
    printed = in_new_process("""
        a = rng.random((1000, 1000))
        kept = hone.Lu(a)
        if os.fork() == 0:
            print(hone.solve(a, a[:, 0])[0].round(6), kept.solve(a[:, 0])[0].round(6), flush=True)
            os._exit(0)
        print(os.wait()[1])
        """)
    assert printed == ["1.0", "1.0", "0"]


def test_nested_limits_are_restored():
    printed = in_new_process("""
        with threadpoolctl.threadpool_limits(1, "openmp"):
            with threadpoolctl.threadpool_limits(1, "blas"):
                pass
        a = rng.random((1000, 1000))
        before = len(os.listdir("/proc/self/task"))
        hone.solve(a, a[:, 0])
        print(len(os.listdir("/proc/self/task")) - before)
        """)
    assert printed == ["3"]


@pytest.mark.parametrize("options", ["", "progress=lambda _: time.sleep(0.001)"])
def test_a_program_may_end_while_a_daemon_thread_solves(options):
    """It lingers once the interpreter has begun to close, so that the thread meets that."""
    in_new_process(f"""
        import threading, time
        a, started = rng.random((300, 300)), threading.Event()
        def keep_solving():
            while True:
                hone.solve(a, a[:, 0], {options})
                started.set()
        class Lingering:
            def __del__(self, sleep=time.sleep):
                sleep(0.5)
        threading.Thread(target=keep_solving, daemon=True).start()
        started.wait()
        time.last = Lingering()
        """)


def test_a_child_may_be_the_first_to_import_hone():
    """The parent has had a team of the same OpenMP, as after a conda scikit-learn's KMeans."""
    program = """
        import ctypes, os, signal
        region = ctypes.CDLL("libc.so.6").getpid
        ctypes.CDLL("libgomp.so.1").GOMP_parallel(region, None, 4, 0)
        if os.fork() == 0:
            signal.alarm(120)
            import hone, numpy as np
            a = np.random.default_rng(0).random((600, 600))
            print(hone.solve(a, a[:, 0])[0].round(6), flush=True)
            os._exit(0)
        print(os.wait()[1])
        """
    assert in_new_process(program, prelude="") == ["1.0", "0"]


def test_a_fork_while_another_thread_solves():
    printed = in_new_process("""
        import threading, time
        a, inside = np.eye(300) + 1, threading.Event()
        def listen(progress):
            inside.set()
            time.sleep(0.1)
        factor = hone.cho_factor(a, progress=listen)
        inside.clear()
        threading.Thread(target=hone.cho_solve, args=(factor, a[0])).start()
        inside.wait()
        if os.fork() == 0:
            signal.alarm(120)
            print(hone.cho_solve(factor, a[0])[0].round(6), flush=True)
            os._exit(0)
        print(os.wait()[1])
        """)
    assert printed == ["1.0", "0"]
