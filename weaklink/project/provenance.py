"""What each run records of itself: its config, versions and input hashes."""

import platform
from datetime import UTC, datetime
from importlib.metadata import PackageNotFoundError, version
from typing import Any

from weaklink.project.project import Project

LIBRARIES = (
    "weaklink",
    "snorkel",
    "torch",
    "tensorflow",
    "keras",
    "scikit-learn",
    "numpy",
    "numba",
)


def installed_version(name: str) -> str | None:
    """Return a package's version. It has none if a build such as tensorflow-cpu stands in."""
    try:
        return version(name)
    except PackageNotFoundError:
        return None


def provenance(project: Project) -> dict[str, Any]:
    """Describe the present run, for the record that goes with its results."""
    return {
        "time": datetime.now(UTC).isoformat(timespec="seconds"),
        "versions": {"python": platform.python_version()}
        | {name: installed_version(name) for name in LIBRARIES},
        "config": project.config.model_dump(mode="json"),
        "vocabulary": project.vocabulary.digest,
        "corpus": project.corpus.digest,
    }
