"""Where trials run: in this process, on this machine's cores, or on a cluster."""

import warnings
from collections.abc import Generator, Sequence
from concurrent.futures import BrokenExecutor
from dataclasses import dataclass

from joblib import Parallel, cpu_count, delayed

from casewise.cases.cases import Cases
from casewise.errors import Fault, MachineError, Setting
from casewise.learners.core.parameters import require_whole
from casewise.validation.cluster import run_on_cluster
from casewise.validation.trial import Finished, Trial, run_trial


@dataclass(frozen=True)
class Workers:
    jobs: int | None = 1  # None for every core
    scheduler: str | None = None

    def __post_init__(self) -> None:
        if self.jobs is not None:
            require_whole("jobs", self.jobs)

    def run(self, cases: Cases, trials: Sequence[Trial]) -> Generator[Finished, None, None]:
        """Yield each trial as it finishes. A free worker takes the next, so slow ones hold nobody up."""
        if not trials:
            return
        if self.scheduler is not None:
            yield from run_on_cluster(cases, trials, self.scheduler)
            return
        jobs = min(self.jobs or cpu_count(), cpu_count(), len(trials))
        # Without max_nbytes=None, joblib would pass a large table through files on disk.
        parallel = Parallel(jobs, return_as="generator_unordered", batch_size=1, max_nbytes=None)
        running = parallel(delayed(run_trial)(cases, trial) for trial in trials)
        try:
            for finished in running:  # noqa: UP028 (`yield from` would close it before the warning is off)
                yield finished
        except BrokenExecutor as fault:
            raise MachineError(
                Fault(
                    "A worker was stopped, perhaps for lack of memory.",
                    "Run again with fewer ",
                    Setting("jobs"),
                    ".",
                )
            ) from fault
        finally:
            with warnings.catch_warnings(
                action="ignore"
            ):  # joblib tells of the trials that a refusal cancels
                running.close()
