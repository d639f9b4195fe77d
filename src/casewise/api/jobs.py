"""Long jobs in the background: one at a time, in a worker process, so that pages keep answering.

A task is a module's function. It takes `progress` and arguments that JSON can hold, and returns such a value.
"""

import json
import logging
import os
import subprocess
import sys
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from threading import Condition, Thread, Timer
from typing import Any, Literal

from casewise.api import jobs_worker
from casewise.errors import MachineError
from casewise.notices import Notice
from casewise.output.files import staged

Task = Callable[..., Any]

IDLE_SECONDS = 900  # for which a worker stays loaded, in case another job comes
_WORKER_DIED = Notice("The work stopped, perhaps for lack of memory. Close other programs, and try again.")
_FAILED = Notice("casewise failed. The server's log says where.")
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Run:
    """One job as it stood when it was asked for."""

    key: str
    task: str
    arguments: Mapping[str, Any]
    state: Literal["waiting", "running", "done", "failed", "cancelled"] = "waiting"
    done: int = 0
    total: int = 0  # of steps; 0 until the task has said
    result: Any = None
    faults: tuple[Notice, ...] = ()
    warnings: tuple[Notice, ...] = ()

    @property
    def active(self) -> bool:
        return self.state in ("waiting", "running")


class Runner:
    """Runs `tasks` and nothing else. Each also gets the `common` arguments, which are never stored.

    With a `notebook`, unfinished runs are listed in that file, and the next runner starts them again.
    Without one, nothing is written.
    """

    def __init__(
        self, tasks: Iterable[Task], notebook: Path | None = None, common: Mapping[str, Any] | None = None
    ) -> None:
        self._tasks = {task.__name__: task for task in tasks}
        self._notebook, self._common = notebook, dict(common or {})
        self._runs = {run.key: run for run in self._unfinished()}
        self._changed = Condition()
        self._worker: _Worker | None = None
        self._thread: Thread | None = None
        self._closed = False
        with self._changed:
            self._wake()

    def start(self, key: str, task: Task, /, **arguments: Any) -> Run:
        """Queue a task, unless the run of this key is still active: a double click starts one job."""
        if self._tasks.get(task.__name__) is not task:
            raise ValueError(f"{task.__name__} is not one of this runner's tasks.")
        with self._changed:
            if key not in self._runs or not self._runs[key].active:
                run = Run(key, task.__name__, json.loads(json.dumps(arguments)))
                self._note([*self._runs.values(), run])
                self._runs.pop(key, None)  # to join the end of the queue
                self._runs[key] = run
                self._wake()
            return self._runs[key]

    def get(self, key: str) -> Run | None:
        with self._changed:
            return self._runs.get(key)

    def wait(self, key: str, seconds: float | None = None) -> Run:
        with self._changed:
            self._changed.wait_for(lambda: not self._runs[key].active, seconds)
            return self._runs[key]

    def cancel(self, key: str) -> None:
        """A running task meets a KeyboardInterrupt. One that finishes first is done, not cancelled."""
        with self._changed:
            run = self._runs.get(key)
            if run and run.state == "waiting":
                self._end(replace(run, state="cancelled"))
            elif run and run.state == "running" and self._worker:
                self._worker.stop()

    def forget(self, key: str) -> None:
        """Drop a run that has ended, with its arguments and its result."""
        with self._changed:
            if key in self._runs and not self._runs[key].active:
                del self._runs[key]

    def close(self) -> None:
        """Stop the worker. What is unfinished stays in the notebook."""
        with self._changed:
            self._closed, thread = True, self._thread
            if self._worker:
                self._worker.stop()
            self._changed.notify_all()
        if thread:
            thread.join()

    def _wake(self) -> None:
        if self._thread is None and self._next():
            self._thread = Thread(target=self._work, daemon=True)
            self._thread.start()
        self._changed.notify_all()

    def _next(self) -> Run | None:
        return next((run for run in self._runs.values() if run.state == "waiting"), None)

    def _work(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._closed or self._next(), IDLE_SECONDS)
                if self._closed or (run := self._next()) is None:
                    worker, self._worker, self._thread = self._worker, None, None
                    break
                try:
                    worker = self._worker = self._worker if self._worker and self._worker.ready else _Worker()
                except OSError:
                    self._end(replace(run, state="failed", faults=(_WORKER_DIED,)))
                    continue
                run = self._runs[run.key] = replace(run, state="running")
                worker.ask(self._tasks[run.task], {**run.arguments, **self._common})
            run = self._follow(run, worker)
            with self._changed:
                if not self._closed or run.state == "done":
                    self._end(run)
        if worker:
            worker.finish()

    def _follow(self, run: Run, worker: "_Worker") -> Run:
        """Pass on the worker's progress, and return the run as it ended."""
        for message in map(json.loads, worker.lines()):
            if "progress" in message:
                with self._changed:
                    done, total = message["progress"]
                    run = self._runs[run.key] = replace(run, done=done, total=total)
                continue
            run = replace(run, warnings=tuple(map(Notice.from_data, message["warnings"])))
            if "told" in message:
                return replace(run, state="done", result=Notice.from_data(message["told"]))
            if "result" in message:
                return replace(run, state="done", result=message["result"])
            if "crash" in message:
                _log.error("A job failed:\n%s", message["crash"])
                return replace(run, state="failed", faults=(_FAILED,))
            return replace(run, state="failed", faults=tuple(map(Notice.from_data, message["faults"])))
        was_stopped = worker.stopped
        worker.finish()
        if was_stopped:
            return replace(run, state="cancelled")
        return replace(run, state="failed", faults=(_WORKER_DIED,))

    def _end(self, run: Run) -> None:
        self._runs[run.key] = run
        try:
            self._note(self._runs.values())
        except MachineError as fault:
            self._runs[run.key] = replace(run, warnings=(*run.warnings, *fault.notices))
        self._changed.notify_all()

    def _note(self, runs: Iterable[Run]) -> None:
        if self._notebook:
            unfinished = [[run.key, run.task, run.arguments] for run in runs if run.active]
            with staged(self._notebook.parent) as scratch:
                (scratch / self._notebook.name).write_text(json.dumps(unfinished), encoding="ascii")

    def _unfinished(self) -> list[Run]:
        """A notebook that is missing or damaged costs only the click that starts a job again."""
        if self._notebook:
            with suppress(OSError, ValueError, TypeError):
                listed = json.loads(self._notebook.read_bytes())
                return [
                    Run(str(key), task, dict(given)) for key, task, given in listed if task in self._tasks
                ]
        return []


class _Worker:
    """The process, which stops when its input is closed, and so also when the server dies."""

    def __init__(self) -> None:
        self.stopped = False
        self._process: Any = subprocess.Popen(
            [sys.executable, "-P", "-m", jobs_worker.__name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
            # Ctrl+C is for the server, which then keeps the unfinished runs.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )

    @property
    def ready(self) -> bool:
        return not self.stopped and self._process.poll() is None

    def ask(self, task: Task, arguments: Mapping[str, Any]) -> None:
        with suppress(OSError):  # it has died, which its silence will tell
            self._process.stdin.write(
                json.dumps([task.__module__, task.__name__, arguments]).encode() + b"\n"
            )
            self._process.stdin.flush()

    def lines(self) -> Iterable[bytes]:
        return (line for line in self._process.stdout if line.endswith(b"\n"))

    def stop(self) -> None:
        if not self.stopped:
            self.stopped = True
            with suppress(OSError):
                self._process.stdin.close()
            last_resort = Timer(jobs_worker.GRACE_SECONDS, self._process.kill)
            last_resort.daemon = True
            last_resort.start()

    def finish(self) -> None:
        self.stop()
        self._process.wait()
        self._process.stdout.close()
