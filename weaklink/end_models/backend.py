"""Keras on TensorFlow, imported without their chatter. No other module imports either."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from weaklink.errors import ConfigError

__all__ = ["keras", "tf"]

# One thread, since the networks are small and sums then have one order on any number of cores.
_DEFAULTS = {
    "KERAS_BACKEND": "tensorflow",
    "TF_CPP_MIN_LOG_LEVEL": "3",
    "TF_FORCE_GPU_ALLOW_GROWTH": "true",
    "TF_NUM_INTEROP_THREADS": "1",
    "TF_NUM_INTRAOP_THREADS": "1",
}


@contextmanager
def _native_stderr_dropped() -> Iterator[None]:
    """Hide what TensorFlow's libraries print as they load, which no log level reaches."""
    sys.stderr.flush()
    saved, nowhere = os.dup(2), os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 2)
    try:
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)
        os.close(nowhere)


for _name, _value in _DEFAULTS.items():
    os.environ.setdefault(_name, _value)
with _native_stderr_dropped():
    import keras
    import tensorflow as tf

    tf.config.list_logical_devices()  # it looks for a GPU now, and says so
tf.get_logger().setLevel("ERROR")
if keras.backend.backend() != "tensorflow":
    raise ConfigError("the end models need Keras on TensorFlow. Set KERAS_BACKEND=tensorflow.")
