"""`imported`: any other system's annotations as an LF."""

from functools import cached_property
from pathlib import Path
from typing import ClassVar

from labeling_functions.extraction.offsets import aligned, other_text
from labeling_functions.extraction.output_files import document_ids
from weaklink import (
    CUI_LESS,
    ConfigError,
    CorpusOptions,
    Document,
    LabelingFunction,
    Mention,
    Vote,
    cuts_a_word,
    read_annotations,
    tui_of,
)


class Imported(LabelingFunction):
    """Votes for the mentions in a file. One with no CUI is linked through the vocabulary.

    Parameters
    ----------
    output
        PubTator, BioC, brat or SemEval pipe files, or a table of doc_id, start, end and cui.
    classes
        The classes of mention to keep, such as "Disease"; by default, all.
    complete
        Whether the system ran on every note, so that a note absent from `output` has no mention.
        Otherwise nothing is assumed of such a note.
    encoding
        The encoding of the files.
    """

    name: str = "imported"
    output: Path
    classes: tuple[str, ...] = ()
    complete: bool = False
    encoding: str = "utf-8"

    exhaustive: ClassVar[bool] = True
    foreign_ids: ClassVar[bool] = True
    version: ClassVar[str | None] = "1"

    def label(self, doc: Document) -> list[Vote] | None:
        """Return the system's votes, or None if it did not run on the note."""
        if doc.id not in self._by_document:
            return [] if self.complete else None
        seen, votes = self._by_document[doc.id]
        if seen:
            return aligned(votes, seen, doc, self.output)
        # With no text to compare, shifted offsets show by running off the end or cutting words.
        past_the_end = any(end > len(doc.text) for vote in votes for _, end in vote.spans)
        cut = sum(cuts_a_word(doc.text, vote.spans) for vote in votes)
        if past_the_end or cut > max(1, len(votes) / 2):
            raise other_text(self.output, doc)
        return votes

    @cached_property
    def _by_document(self) -> dict[str, tuple[str, list[Vote]]]:
        read = read_annotations(self.output, CorpusOptions(encoding=self.encoding))
        present = {mention.semantic_type or "" for mention in read.mentions}
        if self.classes and present and present.isdisjoint(self.classes):
            problem = f"`classes` of LF `{self.name}` selects nothing in {self.output}"
            raise ConfigError(f"{problem}, which has: {', '.join(sorted(present)[:20])}.")
        found: dict[str, tuple[str, list[Vote]]] = {n: (text, []) for n, text in read.texts.items()}
        for mention in read.mentions:
            wanted = not self.classes or mention.semantic_type in self.classes
            if wanted and (mention.spans or mention.cui != CUI_LESS):
                found[mention.doc_id][1].append(_vote(mention))
        return {document_ids(name)[-1]: entry for name, entry in found.items()} | found


def _vote(mention: Mention) -> Vote:
    _, spans, cui, probability, kind, attributes = mention
    if cui == CUI_LESS:
        return Vote(spans, None, False, probability, tui_of(kind or ""), attributes)
    return Vote(spans, cui, False, probability, None, attributes)
