"""One core, two, and a real Dask cluster on 127.0.0.1 give the same answers."""

import json
import os
import socket
import subprocess
import sys
import time
from concurrent.futures import Future

import distributed
import joblib
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from casewise import InputError, LIDClassifier
from casewise.cases.cases import Cases
from casewise.errors import MachineError
from casewise.methods.core.base import Summary
from casewise.validation.run import cross_validate
from casewise.validation.running import cluster
from casewise.validation.running.workers import Workers
from casewise.validation.splits.plan import SplitPlan
from tests.validation.making import QUICK, cohort, methods

pytestmark = pytest.mark.filterwarnings("ignore::casewise.CasewiseWarning")

PLAN = SplitPlan(folds=5, repeats=3, learning_curve=False)
METHODS = methods("knn", "logistic") | methods("lid", sensitivity=0.99)
PRIVATE = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


@pytest.fixture(scope="module")
def alone():
    return cross_validate(cohort(), METHODS, PLAN)


@pytest.fixture
def dask_cluster(tmp_path):
    """The scheduler's address, and its process followed by those of two workers."""
    processes, file = [], tmp_path / "scheduler.json"

    def start(*arguments):
        command = [sys.executable, "-m", "dask", *arguments, *PRIVATE, "--scheduler-file", file]
        processes.append(subprocess.Popen(command, stderr=subprocess.DEVNULL))

    try:
        start("scheduler", "--port", "0")
        for _ in range(2):
            start("worker", "--nthreads", "1", "--no-nanny", "--local-directory", tmp_path)
        deadline = time.monotonic() + 120
        while not (file.exists() and file.read_text().endswith("}")) and time.monotonic() < deadline:
            time.sleep(0.1)
        address = json.loads(file.read_text())["address"]
        with distributed.Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield address, processes
    finally:
        for process in processes:
            process.kill()
            process.wait()


def slowly_here(task):
    """Slow in the caller's process, so that a helper has time to start and take the rest."""
    caller, folder, fatal = task
    if os.getpid() != caller:
        (folder / "helping").touch()
        if fatal:
            os._exit(1)
    deadline = time.monotonic() + 120
    while not (folder / "helping").exists() and time.monotonic() < deadline:
        time.sleep(0.05)
    return os.getpid()


two_cores = pytest.mark.skipif(joblib.cpu_count() < 2, reason="needs two cores")


@two_cores
def test_a_helper_shares_the_work_gives_the_same_answers_and_is_missed_when_it_dies(alone, tmp_path):
    with Workers(2) as workers:
        assert len(set(workers.map(slowly_here, [(os.getpid(), tmp_path, False)] * 6))) == 2
        shared = cross_validate(cohort(), METHODS, PLAN, workers=workers)
        assert shared.predictions.equals(alone.predictions)
        assert shared.results == alone.results and shared.results["warnings"]
        (tmp_path / "helping").unlink()
        with pytest.raises(MachineError, match="A worker was stopped"):
            [*workers.map(slowly_here, [(os.getpid(), tmp_path, True)] * 6)]


class NeverStarts:
    """A pool whose processes take for ever to start."""

    def __init__(self):
        self.asked = []

    def submit(self, function, *arguments):
        self.asked.append(function)
        return Future()

    def shutdown(self, kill_workers):
        pass


def test_no_task_waits_for_a_helper_that_has_not_started(monkeypatch):
    pool = NeverStarts()
    monkeypatch.setattr("casewise.validation.running.workers.helpers_for", lambda jobs: 1)
    monkeypatch.setattr("casewise.validation.running.workers.take_pool", lambda helpers: pool)
    with Workers(2) as workers:
        assert [*workers.map(abs, range(20))] == [*range(20)]
    assert pool.asked == [callable]  # only whether it is ready


class CountsThreads(LIDClassifier):
    def summary(self):
        return Summary(str(max(pool["num_threads"] for pool in threadpool_info())))


def test_a_fold_has_one_thread():
    with threadpool_limits(4):
        results = cross_validate(cohort(), {"counter": CountsThreads()}, QUICK).results
    assert {model["text"] for model in results["methods"]["counter"]["models"]} == {"1"}


def test_a_cluster_gets_the_table_once_outlives_a_worker_and_reports_a_lost_scheduler(
    alone, dask_cluster, monkeypatch, tmp_path
):
    address, (scheduler, worker, _) = dask_cluster
    submit, sent = distributed.Client.submit, []

    def watched(client, function, *arguments, **options):
        sent.extend(argument for argument in arguments if isinstance(argument, Cases))
        return submit(client, function, *arguments, **options)

    def killing(process):
        return lambda done, total: done == 5 and process.kill()

    monkeypatch.setattr(distributed.Client, "submit", watched)
    remote = cross_validate(cohort(), METHODS, PLAN, killing(worker), scheduler=address)
    assert worker.poll() is not None and len(sent) == 1
    assert remote.predictions.equals(alone.predictions)
    assert remote.results == alone.results

    with monkeypatch.context() as patch, pytest.raises(MachineError, match="A worker has casewise"):
        patch.setattr("casewise.__version__", "99")
        cross_validate(cohort(), methods("knn"), QUICK, scheduler=address)

    with pytest.raises(MachineError, match="The scheduler was lost"):
        cross_validate(
            cohort(), METHODS, PLAN, killing(scheduler), scheduler=address, resume_in=tmp_path / "out"
        )
    counts = []
    cross_validate(cohort(), METHODS, PLAN, lambda done, _: counts.append(done), resume_in=tmp_path / "out")
    assert counts[0] >= 5


def test_an_unreachable_scheduler_is_a_clear_error(monkeypatch, tmp_path):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.3)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))  # ours, and not listening
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(InputError, match=f"No Dask scheduler answers at {address}"):
            cross_validate(cohort(), METHODS, PLAN, scheduler=address, resume_in=tmp_path / "out")
    assert not (tmp_path / "out").exists()


class FillsTheDisk(LIDClassifier):
    def _fit(self, cases):
        raise MachineError("The disk is full.")


def test_a_fault_of_the_machine_is_not_a_methods_refusal():
    with pytest.raises(MachineError, match=r"^The disk is full"):
        cross_validate(cohort(), {"full": FillsTheDisk()}, QUICK)
