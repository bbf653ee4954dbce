"""`ctakes`: Apache cTAKES as an LF, from stored output, a web service or a local run."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, ClassVar, Self

from pydantic import Field, PositiveFloat, model_validator

from labeling_functions.ctakes import install
from labeling_functions.ctakes.dictionary import Dictionary
from labeling_functions.ctakes.local import Pipeline
from labeling_functions.ctakes.parse import read_output
from labeling_functions.extraction.output_files import OutputFiles
from weaklink import Ballots, Document, LabelingError, LabelingFunction, Vote, open_bytes, shown_id

if TYPE_CHECKING:
    from labeling_functions.ctakes.service import Service

#: XML cannot hold these, and a service that meets one loses a slot of its pool for good.
_ILLEGAL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufeff\ufffe\uffff]")
_PIECE = 50_000  # characters; cTAKES's time and memory grow faster than a note's length
_FAILURES_IN_A_ROW = 10


class CTakes(LabelingFunction):
    """Votes for the concepts that Apache cTAKES finds.

    With neither `output` nor `url`, it runs on this machine with the project's vocabulary as
    its dictionary, which needs `weaklink setup ctakes` but no UMLS key.

    Parameters
    ----------
    output
        A folder of XMI, XCAS or web-service JSON, with a file named after each note.
    url
        The address of a ctakes-web-rest or ctakes-tiny-rest service, to which notes are sent.
    installation
        The absolute path of your own cTAKES, to run in place of the one that setup fetches.
    piper
        Your own pipeline, with its own dictionary, to run in place of the built-in one.
    memory
        The most heap that Java may take, such as "4g".
    timeout
        Seconds to wait for one note.
    retries
        How often to ask again when the service is busy or does not answer.
    """

    name: str = "ctakes"
    output: Path | None = None
    url: Annotated[str, Field(pattern=r"^https?://")] | None = None
    installation: str | None = None
    piper: Path | None = None
    memory: Annotated[str, Field(pattern=r"^\d+[mMgG]$")] = "4g"
    timeout: PositiveFloat = 120
    retries: Annotated[int, Field(ge=0, le=8)] = 3

    exhaustive: ClassVar[bool] = True
    foreign_ids: ClassVar[bool] = True
    version: ClassVar[str | None] = "1"

    @model_validator(mode="after")
    def _choose_one_way(self) -> Self:
        if sum(map(bool, (self.output, self.url, self.installation or self.piper))) > 1:
            raise ValueError("give only one of `output`, `url`, and `installation` or `piper`")
        if self._uses_our_vocabulary and "family" not in self.model_fields_set:
            self.family = "dictionary"
        return self

    @classmethod
    def setup(cls) -> str:
        """Fetch cTAKES with Maven, and say where it is."""
        return f"Apache cTAKES {install.RELEASE} is in {install.fetch()}"

    def missing(self) -> list[str]:
        """Say whether a local run lacks Java or cTAKES."""
        if self.output or self.url:
            return []
        lacks = [] if install.find_java() else [install.NO_JAVA]
        if not any(self._home.glob("lib/ctakes-core*.jar")):
            fix = "Check `installation`." if self.installation else "Run `weaklink setup ctakes`."
            lacks.append(f"there is no cTAKES in {self._home}. {fix}")
        return lacks

    def label(self, doc: Document) -> list[Vote] | None:
        """Return cTAKES's votes, or None if it has no file for the note or failed on it."""
        if not self.output:
            return self._run(doc)
        if file := self._files.find(doc.id):
            with open_bytes(file) as stream:
                return read_output(stream.read(), doc, file)
        return None

    def label_batch(self, docs: Sequence[Document]) -> Ballots:
        """Pass over a note on which cTAKES fails, unless it fails on them all."""
        failures = 0
        for doc in docs:
            votes = self.label(doc)
            failures = failures + 1 if votes is None and not self.output else 0
            if failures == min(len(docs), _FAILURES_IN_A_ROW):
                problem = f"cTAKES failed on every note that it was given, up to {shown_id(doc.id)}"
                raise LabelingError(f"{problem}. Check its pipeline.")
            yield votes

    def _run(self, doc: Document) -> list[Vote] | None:
        votes = []
        for start, text in _pieces(_ILLEGAL.sub(" ", doc.text)):
            output = self._engine.process(text, doc.id)
            if output is None:
                return None
            for vote in read_output(output, Document(doc.id, text), self._engine.name):
                ((begin, end),), cui, score = vote.spans, vote.cui, vote.score
                if cui and self._uses_our_vocabulary:
                    cui, score = self._dictionary.restore(cui, text[begin:end])
                if cui and score:
                    spans = ((start + begin, start + end),)
                    votes.append(vote._replace(spans=spans, cui=cui, score=score))
        return votes

    @property
    def _uses_our_vocabulary(self) -> bool:
        return not (self.output or self.url or self.piper)

    @property
    def _home(self) -> Path:
        return Path(self.installation or install.fetched_folder()).expanduser()

    @cached_property
    def _dictionary(self) -> Dictionary:
        return Dictionary(self.vocabulary)

    @cached_property
    def _files(self) -> OutputFiles:
        assert self.output
        return OutputFiles(self.output, (".xmi", ".xml", ".xcas", ".json"))

    @cached_property
    def _engine(self) -> "Service | Pipeline":
        if self.url:
            from labeling_functions.ctakes.service import Service

            return Service(self.url, self.timeout, self.retries)
        java, lacks = install.find_java(), self.missing()
        if lacks or not java:
            raise LabelingError(f"LF `{self.name}`: {' '.join(lacks)}")
        piper = self.piper or self._dictionary.export()
        folder = self._home if self.piper and self.installation else piper.parent
        return Pipeline(java, self._home, piper, folder, self.memory, self.timeout)


def _pieces(text: str) -> Iterator[tuple[int, str]]:
    """Cut a long note at a paragraph, line, sentence or word. Leave out what is blank."""
    start = 0
    while start < len(text):
        end = start + _PIECE
        if end < len(text):
            cuts = (text.rfind(gap, end - _PIECE // 2, end) for gap in ("\n\n", "\n", ". ", " "))
            end = next((cut + 1 for cut in cuts if cut > 0), end)
        if text[start:end].strip():
            yield start, text[start:end]
        start = end
