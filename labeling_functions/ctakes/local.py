"""Running cTAKES on this machine: one JVM, which takes note after note through a pipe."""

import logging
import struct
import subprocess
import threading
import weakref
from contextlib import suppress
from pathlib import Path

from labeling_functions.ctakes.install import class_path
from weaklink import LabelingError, shown_id

logger = logging.getLogger(__name__)

_LENGTH, _ANSWER = struct.Struct(">i"), struct.Struct(">?i")
_JVM_OPTIONS = (
    "-Dfile.encoding=UTF-8",
    "-XX:+UseSerialGC",  # a worker has one core
    "-Xlog:disable",  # standard output is for answers
    "-XX:+DisplayVMOutputToStderr",
    "-XX:+SuppressFatalErrorMessage",  # a crash report on disk could hold a note
)


class Pipeline:
    """A JVM that runs `Worker.java`. It starts with the first note, and ends with this object."""

    name = "cTAKES"

    def __init__(
        self, java: str, installation: Path, piper: Path, folder: Path, memory: str, timeout: float
    ) -> None:
        worker = Path(__file__).with_name("Worker.java")
        options = [*_JVM_OPTIONS, f"-Xmx{memory}", "-cp", class_path(installation)]
        self._command = [java, *options, str(worker), str(piper.absolute())]
        self._folder, self._timeout = folder, timeout
        self._jvm: subprocess.Popen[bytes] | None = None

    def process(self, text: str, doc_id: str) -> bytes | None:
        """Return a note's XMI, or None if the pipeline threw an exception on it."""
        jvm = self._jvm if self._jvm and self._jvm.poll() is None else self._start()
        timer = threading.Timer(self._timeout, jvm.kill)
        timer.start()
        try:
            good, body = _ask(jvm, _LENGTH.pack(len(note := text.encode())) + note)
        except (EOFError, OSError):
            if timer.finished.wait(0.1):
                problem = f"took over {self._timeout:g} seconds on document {shown_id(doc_id)}"
                raise LabelingError(f"cTAKES {problem}. Raise `timeout`.") from None
            problem = f"crashed on document {shown_id(doc_id)}, with exit status {jvm.returncode}"
            raise LabelingError(f"cTAKES {problem}. It may need more `memory`.") from None
        finally:
            timer.cancel()
        if not good:
            logger.warning("cTAKES failed on document %s with %s.", shown_id(doc_id), body.decode())
        return body if good else None

    def _start(self) -> subprocess.Popen[bytes]:
        pipe, nowhere = subprocess.PIPE, subprocess.DEVNULL  # its log may quote notes
        jvm = subprocess.Popen(
            self._command, cwd=self._folder, stdin=pipe, stdout=pipe, stderr=nowhere
        )
        weakref.finalize(self, _stop, jvm)
        try:
            loaded, reason = _ask(jvm, b"")
        except EOFError:
            raise LabelingError(
                f"Java stopped with exit status {jvm.returncode} before cTAKES had loaded. It must "
                "be a JDK of version 11 or later, and the installation's lib folder must be whole."
            ) from None
        if not loaded:  # it has seen no note, so its message quotes none
            _stop(jvm)
            fix = "Check `piper`, `installation` and `memory`."
            raise LabelingError(f"cTAKES could not load its pipeline: {reason.decode()}. {fix}")
        self._jvm = jvm
        return jvm


def _ask(jvm: subprocess.Popen[bytes], request: bytes) -> tuple[bool, bytes]:
    assert jvm.stdin and jvm.stdout
    try:
        jvm.stdin.write(request)
        jvm.stdin.flush()
        if len(header := jvm.stdout.read(_ANSWER.size)) == _ANSWER.size:
            good, length = _ANSWER.unpack(header)
            if len(body := jvm.stdout.read(length)) == length:
                return good, body
        with suppress(subprocess.TimeoutExpired):
            jvm.wait(5)  # for its own exit status
        raise EOFError
    except BaseException:
        _stop(jvm)  # or the next note would get this one's answer
        raise


def _stop(jvm: subprocess.Popen[bytes]) -> None:
    with suppress(OSError), jvm:
        jvm.kill()
