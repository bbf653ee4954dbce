import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def data():
    """The folder of real corpora and vocabularies."""
    if not os.environ.get("WEAKLINK_DATA"):
        pytest.skip("WEAKLINK_DATA is not set")
    return Path(os.environ["WEAKLINK_DATA"]).resolve()


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Keep compiled vocabularies out of the user's own cache, unless they name one."""
    with pytest.MonkeyPatch.context() as patch:
        if "WEAKLINK_CACHE" not in os.environ:
            patch.setenv("WEAKLINK_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield
