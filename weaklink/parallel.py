"""Run tasks here, on several cores or on a Dask cluster, with results in order."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

from weaklink.errors import ConfigError

Task = TypeVar("Task")
Result = TypeVar("Result")

_TASKS_AHEAD = 2  # for each worker; more would only hold memory


@dataclass(frozen=True)
class Pool:
    """Where tasks run. Without an executor, they run in this process."""

    executor: Executor | None = None
    size: int = 1

    def map(self, function: Callable[[Task], Result], tasks: Iterable[Task]) -> Iterator[Result]:
        """Yield each task's result in order, reading only a few tasks ahead."""
        if self.executor is None:
            yield from map(function, tasks)
            return
        running: deque[Future[Result]] = deque()
        try:
            for task in tasks:
                running.append(self.executor.submit(function, task))
                if len(running) > _TASKS_AHEAD * self.size:
                    yield running.popleft().result()
            while running:
                yield running.popleft().result()
        finally:
            for future in running:
                future.cancel()


@contextmanager
def open_pool(workers: int = 1) -> Iterator[Pool]:
    """Yield a pool of local processes, which start on first use and open no port."""
    if workers < 1:
        raise ConfigError(f"`workers` is {workers}. It must be 1 or more.")
    if workers == 1:
        yield Pool()
        return
    from loky import ProcessPoolExecutor

    one_thread = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    executor = ProcessPoolExecutor(workers, env=one_thread)
    try:
        yield Pool(executor, workers)
    finally:
        executor.shutdown(kill_workers=True)
