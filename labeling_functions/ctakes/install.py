"""Fetching Apache's published jars, and finding them or the user's own installation."""

import os
import shutil
import subprocess
from pathlib import Path

from weaklink import LabelingError, built_once, cache_folder

#: The newest release for which Maven supplied every module that the pipeline needs.
RELEASE = "5.1.0"
NO_JAVA = "cTAKES needs Java, which is not on the PATH or in JAVA_HOME. Install a JDK, such as 17."

_COPY_JARS = "org.apache.maven.plugins:maven-dependency-plugin:2.8:copy-dependencies"
_SHOWN_ERRORS = 3


def find_java() -> str | None:
    """Return the `java` of JAVA_HOME, or else the one on the PATH."""
    home = os.environ.get("JAVA_HOME")
    return (home and shutil.which("java", path=Path(home, "bin"))) or shutil.which("java")


def fetched_folder() -> Path:
    """Return where `fetch` puts cTAKES. It is laid out as an installation is."""
    return cache_folder() / "ctakes" / RELEASE


def class_path(installation: Path) -> str:
    """Return the class path that cTAKES's own scripts use."""
    parts = ("desc", "resources", "config", "lib/*")
    return os.pathsep.join(str(installation.absolute() / part) for part in parts)


def fetch() -> Path:
    """Have Maven copy cTAKES and what it depends on into the cache, unless they are there."""
    return built_once(fetched_folder(), _run_maven)


def _run_maven(folder: Path) -> None:
    maven = shutil.which("mvn")
    if not find_java():
        raise LabelingError(NO_JAVA)
    if not maven:
        raise LabelingError(
            "fetching cTAKES needs Maven, and `mvn` is not on the PATH. Install it."
        )
    shutil.copy(Path(__file__).with_name("pom.xml"), folder)
    options = [f"-Dctakes.release={RELEASE}", "-DoutputDirectory=lib", "-DincludeScope=runtime"]
    done = subprocess.run(
        [maven, "--batch-mode", "--quiet", *options, _COPY_JARS],
        cwd=folder,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    )
    if done.returncode:
        said = "\n".join(done.stdout.splitlines()[:_SHOWN_ERRORS])
        raise LabelingError(
            f"Maven could not fetch cTAKES {RELEASE}:\n{said}\n"
            "Check the network and ~/.m2/settings.xml, or set `installation` to your own cTAKES."
        )
    shutil.rmtree(folder / "target", ignore_errors=True)
