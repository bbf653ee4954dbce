"""Running tasks on an existing Dask cluster.

Dask schedules the tasks, and runs them again when a worker dies. It sees only sealed parcels, so
its scheduler opens no project and its logs cannot quote a note.
"""

import logging
import socket
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from typing import Any

import cloudpickle
from distributed import Client, KilledWorker

from weaklink.errors import ConfigError, WeaklinkError, WorkerError
from weaklink.parallel import Pool, Result, Task, in_order

logger = logging.getLogger(__name__)

#: Called on a worker around each task, to give the task what it needs.
Setting = Callable[[], AbstractContextManager[object]]

_SECONDS_TO_CONNECT = 5
_one_task_at_a_time = threading.Lock()  # a project's modules and folder are the whole process's


class _Parcel:
    """A value that travels, and is never stored. Only the side that it is meant for opens it."""

    def __init__(self, value: object) -> None:
        self.content = cloudpickle.dumps(value)

    def open(self) -> Any:
        return cloudpickle.loads(self.content)


class _Cluster(Pool):
    """The workers of one scheduler, however many there are at the moment."""

    def __init__(self, client: Client, setting: Setting) -> None:
        super().__init__(executor := client.get_executor(pure=False))
        self._submit: Callable[..., Future[_Parcel]] = executor.submit
        self._client, self._setting = client, _Parcel(setting)

    def _map(self, function: Callable[[Task], Result], tasks: Iterable[Task]) -> Iterator[Result]:
        # As a task's result, the job goes to each worker once, and survives the loss of any.
        job = self._client.submit(_together, self._setting, _Parcel(function), pure=False)
        submit = partial(self._submit, _work, job)
        try:
            for parcel in in_order(submit, map(_Parcel, tasks), self._count_workers):
                result, error = parcel.open()
                if error:
                    raise error
                yield result
        except KilledWorker:
            raise WorkerError(
                "a task killed one worker after another, most often for want of memory. "
                "Give each worker 2 GB, and see the workers' logs."
            ) from None
        except (CancelledError, OSError, RuntimeError) as error:
            if self._client.status == "running" and not isinstance(error, CancelledError):
                raise
            raise WorkerError(
                "the connection to the scheduler was lost. Run the command again when it is "
                "back: the votes that were stored are kept."
            ) from None

    def _count_workers(self) -> int:
        return max(1, len(self._client.nthreads()))


@contextmanager
def open_cluster(address: str, pack: Callable[[], Setting]) -> Iterator[Pool]:
    """Yield the workers of the scheduler at `address`, such as `tcp://10.0.0.5:8786`.

    `pack` may be slow, so it is called once the scheduler has answered.
    """
    try:
        client = Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise ConfigError(
            f"no Dask scheduler answers at {address} ({error}). "
            "Check the address that `dask scheduler` printed."
        ) from None
    with client:
        threads = client.nthreads().values()
        if not threads:
            logger.warning("The cluster has no workers yet. Waiting for `dask worker` to join.")
        elif max(threads) > 1:
            logger.warning("A worker uses one core. Start them with `--nworkers N --nthreads 1`.")
        yield _Cluster(client, pack())


def _together(*parcels: _Parcel) -> tuple[_Parcel, ...]:
    return parcels


def _work(job: tuple[_Parcel, _Parcel], task: _Parcel) -> _Parcel:
    """Return a task's result and its error. Dask would log an error that was raised."""
    setting, function = job
    try:
        with _one_task_at_a_time, setting.open()():
            return _Parcel((function.open()(task.open()), None))
    except (WeaklinkError, OSError, ImportError) as error:
        error.add_note(f"This happened on the worker {socket.gethostname()}.")
        return _Parcel((None, error))
    except Exception as error:
        return _Parcel((None, error))
