import subprocess
import sys

import pytest


@pytest.fixture(scope="session")
def command_line():
    """Runs the real command in a process of its own."""

    def run(folder, *arguments, **options):
        command = [sys.executable, "-m", "weaklink", *map(str, arguments)]
        return subprocess.run(command, cwd=folder, capture_output=True, text=True, **options)

    return run
