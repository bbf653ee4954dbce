"""`cliner`: CliNER as an LF, from its `.con` files or by running the user's checkout."""

import glob
import re
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import ClassVar, Literal, Self

from pydantic import PositiveFloat, model_validator

from labeling_functions.extraction.con_files import Concept, TokenTable, read_concepts
from labeling_functions.extraction.offsets import aligned
from labeling_functions.extraction.output_files import OutputFiles
from weaklink import (
    Ballots,
    Document,
    InputError,
    LabelingError,
    LabelingFunction,
    Vote,
    read_note,
    shown_id,
)

#: The semantic groups that i2b2's classes cover.
_GROUPS = {"problem": ("DISO",), "treatment": ("CHEM", "PROC", "DEVI"), "test": ("PROC",)}
#: As in the i2b2 notes that its models learn from, "b.i.d" and "non-small" are single tokens.
_TOKEN = re.compile(r"\w+(?:[-/'.]\w+)*|\S")
_UNPRINTABLE = re.compile(r"[^ -~\n]")


class CliNER(LabelingFunction):
    """Votes for the spans that CliNER tags. They have no CUI, so the vocabulary links them.

    Parameters
    ----------
    output
        A folder of `.con` files, each named after a note.
    texts
        The folder of the files that CliNER read, if they are tokenised copies of the notes.
    checkout
        The absolute path of a CliNER checkout, to run in place of reading `output`.
    model
        The model that it predicts with. This is a pickle, so CliNER runs whatever is in it.
    python
        The interpreter that has CliNER's dependencies.
    classes
        Which of CliNER's classes to keep.
    timeout
        Seconds to wait for one batch, of up to about a million characters.
    """

    name: str = "cliner"
    output: Path | None = None
    texts: Path | None = None
    checkout: str | None = None
    model: Path | None = None
    python: str = "python"
    classes: tuple[Literal["problem", "treatment", "test"], ...] = ("problem",)
    timeout: PositiveFloat = 3600

    exhaustive: ClassVar[bool] = True
    version: ClassVar[str | None] = "1"

    @model_validator(mode="after")
    def _choose_one_way(self) -> Self:
        if bool(self.output) == bool(self.checkout) or bool(self.checkout) != bool(self.model):
            raise ValueError("give either `output`, or `checkout` and `model`")
        if not self.types:
            self.types = tuple(sorted({group for kind in self.classes for group in _GROUPS[kind]}))
        return self

    def missing(self) -> list[str]:
        """Say whether the interpreter or the checkout is not there."""
        lacks = []
        if self.checkout and not self._interpreter:
            lacks.append(f"there is no interpreter {self.python}. Set `python` to CliNER's.")
        if self.checkout and not self._script.is_file():
            lacks.append(f"there is no {self._script}. Set `checkout` to a clone of CliNER.")
        return lacks

    def label_batch(self, docs: Sequence[Document]) -> Ballots:
        """Return CliNER's votes on each note, or None for a note that has no file."""
        return map(self._stored, docs) if self.output else self._predict(docs)

    def _stored(self, doc: Document) -> list[Vote] | None:
        concepts, texts = self._files
        if not (file := concepts.find(doc.id)):
            return None
        if not texts:
            return self._votes(doc, read_concepts(file, doc))
        if not (copy := texts.find(doc.id)):
            raise InputError(file, f"its text is not in {self.texts}. Add it, or check `texts`.")
        seen = Document(doc.id, read_note(copy))
        return aligned(self._votes(seen, read_concepts(file, seen)), seen.text, doc, copy)

    def _predict(self, docs: Sequence[Document]) -> list[list[Vote]]:
        tables = [_token_table(doc) for doc in docs]
        with tempfile.TemporaryDirectory(prefix="weaklink-cliner-") as name:
            folder = Path(name)
            for number, (doc, table) in enumerate(zip(docs, tables, strict=True)):
                if table:
                    (folder / f"{number}.txt").write_bytes(_tokenised(doc.text, table))
            if any(tables):
                self._run(folder)
            votes = []
            for number, (doc, table) in enumerate(zip(docs, tables, strict=True)):
                file = folder / "out" / f"{number}.con"
                if table and not file.exists():
                    problem = f"CliNER wrote nothing for document {shown_id(doc.id)}"
                    raise LabelingError(f"{problem}. Check that it runs by hand with this model.")
                votes.append(self._votes(doc, read_concepts(file, doc, table)) if table else [])
            return votes

    def _run(self, folder: Path) -> None:
        if (lacks := self.missing()) or not (self._interpreter and self.model):
            raise LabelingError(f"LF `{self.name}`: {' '.join(lacks)}")
        (folder / "out").mkdir()
        command = [
            *(self._interpreter.absolute(), self._script, "predict", "--format", "i2b2"),
            *("--txt", Path(glob.escape(str(folder)), "*.txt"), "--out", folder / "out"),
            *("--model", self.model.absolute()),
        ]
        nowhere = subprocess.DEVNULL  # what it prints may quote notes
        try:
            status = subprocess.run(
                list(map(str, command)),
                cwd=self._script.parent,
                stdin=nowhere,
                stdout=nowhere,
                stderr=nowhere,
                timeout=self.timeout,
            ).returncode
        except subprocess.TimeoutExpired:
            problem = f"CliNER took over {self.timeout:g} seconds on a batch"
            raise LabelingError(f"{problem}. Raise `timeout`.") from None
        if status:
            raise LabelingError(
                f"CliNER crashed with exit status {status}. To see why, run `{self.python} "
                f"{self._script} predict` by hand: its output may quote notes, so it is not shown."
            )

    def _votes(self, doc: Document, concepts: Sequence[Concept]) -> list[Vote]:
        votes = []
        for start, end, kind in concepts:
            if kind in self.classes:
                span, (group, *others) = doc.span(start, end), _GROUPS[kind]
                if others:
                    fitting = (g for g in (group, *others) if self.vocabulary.link(span.text, g))
                    group = next(fitting, group)
                votes.append(span.vote(semantic_type=group))
        return votes

    @property
    def _script(self) -> Path:
        return Path(self.checkout or "", "cliner").expanduser().absolute()

    @property
    def _interpreter(self) -> Path | None:
        found = shutil.which(Path(self.python).expanduser())
        return Path(found) if found else None

    @cached_property
    def _files(self) -> tuple[OutputFiles, OutputFiles | None]:
        assert self.output
        texts = OutputFiles(self.texts, (".txt",)) if self.texts else None
        return OutputFiles(self.output, (".con",)), texts


def _token_table(doc: Document) -> TokenTable:
    """Return each sentence's tokens, since CliNER finds neither."""
    return [
        [token.span() for token in _TOKEN.finditer(doc.text, sentence.start, sentence.end)]
        for sentence in doc.sentences
    ]


def _tokenised(text: str, table: TokenTable) -> bytes:
    lines = (" ".join([text[start:end] for start, end in line]) + "\n" for line in table)
    return _UNPRINTABLE.sub("@", "".join(lines)).encode()  # as CliNER would, in any locale
