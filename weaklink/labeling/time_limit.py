"""Stopping an LF that hangs."""

import ctypes
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager


class TimeIsUp(BaseException):
    """Raised inside the code that overran. An LF's own `except Exception` does not catch it."""


@contextmanager
def time_limit() -> Iterator[Callable[[float], object]]:
    """Yield a function that gives the block so many seconds from now, again and again.

    An alarm signal also interrupts sleeps, sockets and regular expressions. Where there is none
    (on Windows, or outside the main thread), a timer interrupts the next Python statement.
    """
    if hasattr(signal, "setitimer") and threading.current_thread() is threading.main_thread():
        previous = signal.signal(signal.SIGALRM, _ring)
        try:
            yield lambda seconds: signal.setitimer(signal.ITIMER_REAL, seconds)
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
            signal.signal(signal.SIGALRM, previous)
        return

    deadline, done = [float("inf")], threading.Event()
    target = ctypes.c_ulong(threading.get_ident())

    def watch() -> None:
        while not done.wait(0.2):
            if time.monotonic() > deadline[0]:
                ctypes.pythonapi.PyThreadState_SetAsyncExc(target, ctypes.py_object(TimeIsUp))
                return

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield lambda seconds: deadline.__setitem__(0, time.monotonic() + seconds)
    finally:
        done.set()


def _ring(*_: object) -> None:
    raise TimeIsUp
