"""Run a command, and write its process tree's CPU time, wall time and peak memory to a file.

A new process inherits its parent's peak memory, so the parent must be as small as this one.
"""

import json
import resource
import subprocess
import sys
import time
from pathlib import Path

if __name__ == "__main__":
    started = time.perf_counter()
    status = subprocess.call(sys.argv[2:])
    wall, used = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
    peak = used.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    usage = {"cpu": used.ru_utime + used.ru_stime, "wall": wall, "peak": peak}
    Path(sys.argv[1]).write_text(json.dumps(usage))
    sys.exit(status)
