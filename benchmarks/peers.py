"""The systems that weaklink is timed against. Each is installed and indexed on first use."""

import shutil
import subprocess
import sys
import venv
from functools import cached_property
from pathlib import Path

from benchmarks import inputs
from benchmarks.measuring import DRIVERS, Usage, measure

_SPACY_MODEL = inputs.KEPT / "spacy-model"


class Peer:
    """A system in a virtual environment of its own, with its index of the vocabulary."""

    name: str
    requirements: tuple[str, ...]

    def __init__(self) -> None:
        self.folder = inputs.KEPT / self.name.lower()
        self.programs = self.folder / "env" / "bin"

    @cached_property
    def environment(self) -> dict[str, str]:
        """The variables that it needs, and that keep it off the network."""
        return {}

    def run(self, program: str, *arguments: object) -> Usage:
        """Measure one of its environment's programs."""
        if not (installed := self.folder / "installed").exists():
            print(f"Installing {self.name}", file=sys.stderr)
            venv.create(self.programs.parent, with_pip=True, symlinks=True)
            measure(self.programs / "pip", "install", *self.requirements)
            installed.touch()
        return measure(self.programs / program, *arguments, environment=self.environment)

    def drive(self, *arguments: object) -> Usage:
        """Measure one command of its driver."""
        driver = DRIVERS / f"run_{self.name.lower().replace('-', '_')}.py"
        return self.run("python", driver, *arguments)

    @property
    def index(self) -> Path:
        """Its index, which is kept between runs."""
        if not (self.folder / "indexed").exists():
            self.rebuild()
        return self.folder / "index"

    def rebuild(self) -> Usage:
        """Measure building the index from nothing."""
        print(f"Building {self.name}'s index", file=sys.stderr)
        index, done = self.folder / "index", self.folder / "indexed"
        done.unlink(missing_ok=True)
        shutil.rmtree(index, ignore_errors=True)
        index.mkdir(parents=True)
        usage = self._build(inputs.rrf(), index)
        done.touch()
        return usage

    def _build(self, rrf: Path, index: Path) -> Usage:
        raise NotImplementedError


class SimStringRust(Peer):
    """The fastest SimString that we know of besides ours. Its index is only in memory."""

    name, requirements = "simstring-rust", ("simstring-rust==0.5.0",)


class MedCAT(Peer):
    """The fastest peer over text."""

    name, requirements = "MedCAT", ("medcat[spacy]==2.9.0", "gensim")

    @cached_property
    def environment(self) -> dict[str, str]:
        """Without this, it asks the package index for its newest version."""
        return {"MEDCAT_DISABLE_VERSION_CHECK": "true"}

    def _build(self, rrf: Path, index: Path) -> Usage:
        return self.drive("build", rrf, index, inputs.training())


class MMLite(Peer):
    """A port of MetaMapLite, and the peer that starts soonest."""

    name, requirements = "mmlite", ("mmlite[nlp]==0.1.4",)

    @cached_property
    def environment(self) -> dict[str, str]:
        """Where it finds its tagger."""
        return {"PYTHONPATH": str(_spacy_model())}

    def _build(self, rrf: Path, index: Path) -> Usage:
        files = ("--mrconso", rrf / "MRCONSO.RRF", "--mrsty", rrf / "MRSTY.RRF")
        return self.run("mmlite", "build-index", *files, "--out", index)


class QuickUMLS(Peer):
    """SimString over text."""

    name, requirements = "QuickUMLS", ("quickumls==1.4.2",)

    @cached_property
    def environment(self) -> dict[str, str]:
        """Where it finds its tagger and its stop words, which it would otherwise download.

        No package has NLTK's list alone, so scikit-learn's stands in. It is longer, which leaves
        QuickUMLS fewer windows to search.
        """
        from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

        listed = self.folder / "nltk" / "corpora" / "stopwords" / "english"
        listed.parent.mkdir(parents=True, exist_ok=True)
        listed.write_text("\n".join(sorted(ENGLISH_STOP_WORDS)))
        return {"PYTHONPATH": str(_spacy_model()), "NLTK_DATA": str(self.folder / "nltk")}

    def _build(self, rrf: Path, index: Path) -> Usage:
        # Without -P, its spaCy would find weaklink's entry point in the working folder.
        return self.run("python", "-P", "-m", "quickumls.install", "--lowercase", rrf, index)


def _spacy_model() -> Path:
    """Return a folder with `en_core_web_sm`, which conda-forge has and PyPI lacks."""
    if not (_SPACY_MODEL / "en_core_web_sm").exists():
        if not shutil.which("micromamba"):
            raise SystemExit(
                "QuickUMLS and mmlite need spaCy's en_core_web_sm. Install micromamba, or put "
                f"the package's two folders into {_SPACY_MODEL}."
            )
        options = ["--yes", "--quiet", "--no-deps", "--channel", "conda-forge", "--prefix"]
        package = "spacy-model-en_core_web_sm=3.8"
        subprocess.run(["micromamba", "create", *options, _SPACY_MODEL, package], check=True)
    return _SPACY_MODEL
