"""The cache, resuming and the cluster, with real processes."""

import contextlib
import errno
import os
import signal
import socket
import subprocess
import sys
import time

import pandas as pd
import psutil
import pytest

import brainmri_framework as bm
from brainmri_framework.runtime.cache import MISSING, Cache
from brainmri_framework.runtime.workers import Workers

pytestmark = pytest.mark.skipif(os.name != "posix", reason="these send POSIX signals")

PLUGIN = """
import fcntl, os, time
from pathlib import Path
from brainmri_framework import Extractor

class Logged(Extractor):
    def extract(self, scan):
        log = Path({log!r})
        with log.open("a") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            print(os.getpid(), file=file, flush=True)
            number = len(log.read_text().split())
        while number > 3 and log.with_suffix(".hold").exists():
            time.sleep(0.05)
        return {{"mean": scan.pixels[0].mean(axis=(1, 2)) ** {power}}}
"""


def wait_for(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def has_ended(pid):
    with contextlib.suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    return True


class Job:
    """A run of a plugin that logs each scan, and hangs from the fourth while `hold` exists."""

    def __init__(self, folder, cohort):
        self.folder, self.cohort = folder, cohort
        self.log, self.hold = folder / "scans.log", folder / "scans.hold"
        self.log.touch()
        self.write_plugin(power=1)

    def write_plugin(self, power):
        (self.folder / "mine.py").write_text(PLUGIN.format(log=str(self.log), power=power))

    def start(self, out, *more):
        command = [sys.executable, "-m", "brainmri_framework", "run", "majority"]
        command += ["--plugin", "mine.py", "--set", "features=[logged]", "--set", "model=[knn]"]
        return subprocess.Popen(
            [*command, "--data", self.cohort, "--out", out, *more],
            cwd=self.folder,
            env=os.environ | {"BRAINMRI_CACHE": str(self.folder / "cache")},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
            # A shell's background job would hand down an ignored SIGINT.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )

    def finish(self, out, *more, status=0):
        process = self.start(out, *more)
        said = process.communicate(timeout=300)[0]
        assert process.returncode == status, said
        return said

    def scans(self):
        return [int(pid) for pid in self.log.read_text().split()]

    def predictions(self, out):
        return (self.folder / out / "predictions.csv").read_bytes()


@pytest.fixture
def job(tmp_path, cohort):
    return Job(tmp_path, cohort)


@pytest.mark.parametrize("how", ["SIGINT", "SIGKILL"])
def test_a_stopped_run_leaves_nothing_and_goes_on(job, how):
    how = getattr(signal, how)
    job.hold.touch()
    process = job.start("out", "--jobs", "2")
    wait_for(lambda: len(job.scans()) >= 5 or process.poll() is not None)
    assert len(set(job.scans())) == 2, process.communicate(timeout=60)[0]
    # Ctrl-C reaches the whole group; a kill reaches the parent alone.
    (os.killpg if how == signal.SIGINT else os.kill)(process.pid, how)
    said = process.communicate(timeout=60)[0]
    if how == signal.SIGINT:
        assert (process.returncode, "Traceback" in said) == (130, False)
    wait_for(lambda: all(map(has_ended, job.scans())))
    assert not (job.folder / "out").exists()
    job.hold.unlink()
    job.log.write_text("")
    job.finish("out")
    assert len(job.scans()) == 8 - 3
    job.finish("fresh", "--no-cache")
    assert job.predictions("out") == job.predictions("fresh")


def test_the_cache_serves_two_runs_and_follows_the_plugins_code(job):
    both = [job.start(out, "--jobs", "1") for out in ("a", "b")]
    assert [process.communicate(timeout=300) and process.returncode for process in both] == [0, 0]
    assert job.predictions("a") == job.predictions("b")
    job.log.write_text("")
    job.finish("c", "--set", "model=[lssvm]")
    assert job.scans() == []
    job.write_plugin(power=2)
    job.finish("a", "--overwrite")
    assert len(job.scans()) == 8


def test_a_full_disk_leaves_the_earlier_result(spots, small_recipe, tmp_path, monkeypatch):
    bm.run(small_recipe, spots(), tmp_path / "out", jobs=1)

    def full(*arguments, **keywords):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(pd.DataFrame, "to_csv", full)
    monkeypatch.setattr(os, "fdopen", full)
    with pytest.raises(bm.BrainMRIError, match="No space left"):
        bm.run(small_recipe | {"seed": 1}, spots(), tmp_path / "out", overwrite=True, jobs=1)
    assert [path.name for path in tmp_path.iterdir()] == ["out"]
    assert "seed: 0" in (tmp_path / "out" / "recipe.yaml").read_text()


def test_damaged_entries_are_recomputed_and_the_cap_holds(tmp_path, brainmri, monkeypatch):
    cache = Cache(tmp_path, cap_bytes=2500)
    for age, key in enumerate(["aa1", "bb2", "cc3"]):
        cache.put(key, bytes(1000))
        os.utime(next(tmp_path.glob(f"*/{key}.*")), (age, age))
    (tmp_path / "aa" / "notes.txt").write_text("not the cache's")
    cache.get("aa1")
    cache.trim()
    assert [cache.get(key) is MISSING for key in ("aa1", "bb2", "cc3")] == [False, True, False]
    entry = next(tmp_path.glob("*/cc3.*"))
    entry.write_bytes(entry.read_bytes().replace(b"\0\0\0\0\0\0\0\0\0", b"\0\0\0\0\0\0\0\0\1", 2))
    assert cache.remember("cc3", lambda: "again") == "again"
    monkeypatch.setenv("BRAINMRI_CACHE", str(tmp_path))
    assert " 0 entries" in brainmri("cache", "clear").stdout
    assert (tmp_path / "aa" / "notes.txt").exists()


def test_spawned_workers_share_the_items_on_one_thread_each(tmp_path):
    def where(item):
        import numpy  # noqa: F401
        from threadpoolctl import threadpool_info

        (tmp_path / str(os.getpid())).touch()
        deadline = time.monotonic() + 120
        while len(list(tmp_path.iterdir())) < 3 and time.monotonic() < deadline:
            time.sleep(0.02)
        return item, os.getpid(), max(pool["num_threads"] for pool in threadpool_info())

    with Workers(jobs=3) as workers:
        items, pids, threads = zip(*workers.map(where, range(40), "Items"), strict=True)
    assert (items, len(set(pids)), set(threads)) == (tuple(range(40)), 3, {1})


@pytest.fixture(scope="module")
def scheduler():
    """A Dask scheduler on loopback, and a way to start its workers."""
    pytest.importorskip("distributed")
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    address, processes = f"tcp://127.0.0.1:{port}", []

    def start(*arguments, **environment):
        command = [sys.executable, "-m", "dask", *arguments, "--host", "127.0.0.1"]
        command += ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        env = os.environ | environment
        processes.append(subprocess.Popen(command, env=env, stderr=subprocess.DEVNULL))

    @contextlib.contextmanager
    def with_workers(count, **environment):
        from distributed import Client

        for _ in range(count):
            start("worker", address, "--nthreads", "1", "--no-nanny", **environment)
        with Client(address, timeout=120) as client:
            client.wait_for_workers(count, timeout=120)
            try:
                yield address
            finally:
                for _ in range(count):
                    processes.pop().kill()
                wait_for(lambda: not client.nthreads())

    start("scheduler", "--port", str(port))
    yield with_workers
    for process in processes:
        process.kill()


def test_a_cluster_gives_the_same_predictions_though_a_worker_is_killed(job, scheduler):
    with scheduler(2) as address:
        job.hold.touch()
        process = job.start("cluster", "--scheduler", address, "--no-cache")
        wait_for(lambda: len(job.scans()) >= 5)
        assert process.pid not in job.scans()
        os.kill(job.scans()[-1], signal.SIGKILL)
        job.hold.unlink()
        said = process.communicate(timeout=300)[0]
        assert process.returncode == 0, said
    job.finish("local", "--no-cache")
    assert job.predictions("cluster") == job.predictions("local")


def test_a_cluster_worker_that_is_set_up_wrongly_is_named(scheduler, tmp_path, monkeypatch):
    (tmp_path / "only_here.py").write_text("def double(item):\n    return 2 * item\n")
    monkeypatch.syspath_prepend(tmp_path)
    from only_here import double

    with scheduler(1) as address, Workers(scheduler=address) as workers:
        assert workers.map(abs, [-1, 2], "Items") == [1, 2]
        with pytest.raises(bm.InputError, match=r"127\.0\.0\.1.* lacks the plugin.*'only_here'"):
            workers.map(double, [1], "Items")
        workers.data_paths.append(tmp_path / "unmounted")
        with pytest.raises(bm.InputError, match=r"cannot see .*unmounted"):
            workers.map(abs, [1], "Items")
        older = {"brainmri-framework": "0.0.1"}
        monkeypatch.setattr("brainmri_framework.runtime.cluster.installed_versions", lambda: older)
        with pytest.raises(bm.InputError, match=r"this machine has 0\.0\.1"):
            workers.map(abs, [1], "Items")


def test_a_worker_may_grow_large(tmp_path):
    parent, log = os.getpid(), tmp_path / "calls"
    log.touch()

    def work(item):
        if os.getpid() == parent:
            wait_for(lambda: len(log.read_text()) >= 3, seconds=60)
        else:
            vars(sys).setdefault("ballast", b"x" * 400_000_000)
            time.sleep(1.1)
            with log.open("a") as file:
                file.write("x")
        return os.getpid()

    with Workers(jobs=2, cache=False) as workers:
        assert len(set(workers.map(work, range(12), "Items"))) == 2


def test_spawning_leaves_joblib_to_the_thread_that_imports_it():
    script = """
import loky, joblib
from brainmri_framework.runtime.processes import Processes

def refuse(*arguments, **options):
    raise AssertionError("joblib's copy of loky was used")

joblib.externals.loky.backend.context.LokyContext.Lock = refuse
processes = Processes(2)
print(sorted(processes.completed(abs, [-1, -2])))
processes.close()
"""
    said = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert said.strip() == "[(0, 1), (1, 2)]"
