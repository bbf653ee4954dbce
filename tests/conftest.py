import contextlib
import os
import textwrap
from pathlib import Path

import pytest
from typer.testing import CliRunner

import weaklink
from weaklink.cli import app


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


class Clinic:
    """A small project folder, for tests that edit its files and run commands in it."""

    VOCABULARY = (
        "cui,name,tui\nC01,dyspnea,T184\nC02,fever,T184\nC03,pain,T184\nC04,chest pain,T184\n"
        "C05,common cold,T047\nC05,cold,T047\nC06,cold sensation,T184\nC07,heart failure,T047\n"
        "C08,aortic stenosis,T047\nC09,aspirin,T121\n"
    )
    NOTES = (
        "Reports SOB and fever. Seen in the pain clinic.",
        "Chest pain with SOB, as before. Known AS and CHF.",
        "Has a cold and a fever. Takes aspirin. Quincy lives alone.",
    )

    def __init__(self, root, notes=NOTES, lfs="[exact_match]", more=""):
        self.root = root
        self.write("vocabulary.csv", self.VOCABULARY)
        for number, text in enumerate(notes):
            self.write(f"notes/note-{number}.txt", text)
        self.configure(lfs, more)

    def __fspath__(self):
        return str(self.root)

    def configure(self, lfs="[exact_match]", more=""):
        inputs = "corpus: notes\nvocabulary: {paths: vocabulary.csv, types: [T047, T184]}"
        self.write("weaklink.yaml", f"{inputs}\nlabeling_functions: {lfs}\n{more}\n")

    def write(self, name, text):
        (path := self.root / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text).lstrip("\n"), encoding="utf-8", newline="")
        return path

    def edit(self, name, old, new):
        text = (self.root / name).read_text(encoding="utf-8")
        assert old in text
        self.write(name, text.replace(old, new))

    def votes(self, lf):
        votes = weaklink.read_votes(self).query("lf == @lf")
        return sorted(zip(votes["text"], votes["cui"], strict=True))

    def labels(self):
        labels = weaklink.fit_label_model(self).labels().query("accepted")
        return sorted(zip(labels["text"], labels["cui"], strict=True))

    def command(self, *arguments, keys=None):
        """Run a command in this process and folder, and return what it prints."""
        with contextlib.chdir(self.root):
            result = CliRunner().invoke(app, list(arguments), input=keys, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout


@pytest.fixture(scope="session")
def make_clinic(tmp_path_factory):
    """Makes a `Clinic` in a new folder."""
    return lambda *arguments, **named: Clinic(
        tmp_path_factory.mktemp("clinic"), *arguments, **named
    )


@pytest.fixture
def clinic(make_clinic):
    return make_clinic()
