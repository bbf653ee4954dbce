"""Running tasks here or on several cores, with results in order. `cluster` adds machines."""

import gc
import logging
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import contextmanager
from functools import partial
from typing import TypeVar

from weaklink.errors import ConfigError, WorkerError

Task = TypeVar("Task")
Result = TypeVar("Result")

_TASKS_AHEAD = 2  # for each worker; more would only hold memory
_OBJECTS_A_COLLECTION = 1_000_000


class Pool:
    """Where tasks run. Without an executor, they run in this process."""

    def __init__(self, executor: Executor | None = None, size: int = 1) -> None:
        self.executor, self.size = executor, size

    def map(self, function: Callable[[Task], Result], tasks: Iterable[Task]) -> Iterator[Result]:
        """Yield each task's result in order, reading only a few tasks ahead."""
        return self._map(partial(_with_few_collections, function), tasks)

    def _map(self, function: Callable[[Task], Result], tasks: Iterable[Task]) -> Iterator[Result]:
        if self.executor is None:
            yield from map(function, tasks)
            return
        submit = self.executor.submit
        try:
            yield from in_order(lambda task: submit(function, task), tasks, lambda: self.size)
        except BrokenExecutor as error:
            if error.__cause__:  # no worker died: a task or a result could not be unpacked
                raise
            raise WorkerError(
                "a worker process died, most often for want of memory. Run the command again "
                "with fewer `--workers`: the votes that were stored are kept."
            ) from None


def _with_few_collections(function: Callable[[Task], Result], task: Task) -> Result:
    """Run a task. Looking for cycles among its votes every 700 objects would take a third of it."""
    thresholds = gc.get_threshold()
    gc.set_threshold(_OBJECTS_A_COLLECTION)
    try:
        return function(task)
    finally:
        gc.set_threshold(*thresholds)


def in_order(
    submit: Callable[[Task], Future[Result]], tasks: Iterable[Task], workers: Callable[[], int]
) -> Iterator[Result]:
    """Yield the tasks' results in order, submitting just enough of them to keep workers busy."""
    running: deque[Future[Result]] = deque()
    try:
        for task in tasks:
            running.append(submit(task))
            if len(running) > _TASKS_AHEAD * workers():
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
    level = logging.getLogger("weaklink").getEffectiveLevel()
    executor = ProcessPoolExecutor(
        workers, initializer=_log_from, initargs=(level,), env=one_thread
    )
    try:
        yield Pool(executor, workers)
    finally:
        executor.shutdown(kill_workers=True)


def _log_from(level: int) -> None:
    """Have a worker say as much as its parent would, as when it builds an index."""
    logger = logging.getLogger("weaklink")
    logger.addHandler(logging.StreamHandler())
    logger.setLevel(level)
