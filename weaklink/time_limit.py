"""Stopping an LF that hangs."""

import ctypes
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

#: Gives a block so many seconds from now, and returns how many it had left. 0 means no limit.
Allow = Callable[[float], float]

_running: ContextVar[Allow | None] = ContextVar("running", default=None)


class TimeIsUp(BaseException):
    """Raised inside the code that overran. An LF's own `except Exception` does not catch it."""


@contextmanager
def time_limit() -> Iterator[Allow]:
    """Yield a function that gives the block so many seconds from now, again and again.

    An alarm signal also interrupts sleeps, sockets and regular expressions. Where there is none
    (on Windows, or outside the main thread), a timer interrupts the next Python statement.
    """
    on_main = threading.current_thread() is threading.main_thread()
    with _alarm() if on_main and hasattr(signal, "setitimer") else _timer() as allow:
        token = _running.set(allow)
        try:
            yield allow
        finally:
            _running.reset(token)


@contextmanager
def off_the_clock() -> Iterator[None]:
    """Keep work that is done once, such as building an index, from counting against a limit."""
    allow = _running.get() or (lambda seconds: 0.0)
    left = allow(0)
    try:
        yield
    finally:
        allow(left)


@contextmanager
def _alarm() -> Iterator[Allow]:
    previous = signal.signal(signal.SIGALRM, _ring)
    try:
        yield lambda seconds: signal.setitimer(signal.ITIMER_REAL, seconds)[0]
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)


def _ring(*_: object) -> None:
    raise TimeIsUp


@contextmanager
def _timer() -> Iterator[Allow]:
    deadline, done = 0.0, threading.Event()
    target = ctypes.c_ulong(threading.get_ident())

    def allow(seconds: float) -> float:
        nonlocal deadline
        left = deadline and deadline - time.monotonic()
        deadline = seconds and time.monotonic() + seconds
        return left

    def watch() -> None:
        while not done.wait(0.2):
            if 0 < deadline < time.monotonic():
                ctypes.pythonapi.PyThreadState_SetAsyncExc(target, ctypes.py_object(TimeIsUp))
                return

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield allow
    finally:
        done.set()
