"""Reading a corpus's documents and its annotations, whatever their format."""

import logging
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path

from weaklink.corpus.detection import Paths, Source, as_paths, find_sources, main_format
from weaklink.corpus.formats import bioc, brat, notes, pubtator, semeval, tabular
from weaklink.corpus.formats.records import Record
from weaklink.corpus.offsets import OffsetCheck
from weaklink.corpus.options import CorpusOptions
from weaklink.errors import ConfigError, InputError
from weaklink.files.tables import MissingColumnError
from weaklink.files.text import check_document_size, no_encoding_setting
from weaklink.plurals import counted
from weaklink.text.claims import Mention
from weaklink.text.document import Document

logger = logging.getLogger(__name__)

_HALF_A_CHARACTER = re.compile("[\ud800-\udfff]")


@dataclass
class Annotations:
    """Everything that a file or folder of annotations holds."""

    format: str
    mentions: list[Mention] = field(default_factory=list)
    #: Each document that is covered, even with no mention, and its text or else "".
    texts: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


def read_corpus(paths: Paths, options: CorpusOptions | None = None) -> Iterator[Document]:
    """Yield the documents of files and folders, in order, without their annotations.

    Empty texts are skipped, and a repeated document is read once. Two different documents with
    one id, or a path with no document, are an `InputError`.
    """
    options, corpus = options or CorpusOptions(), as_paths(paths)
    if not corpus:
        raise ConfigError("The corpus has no paths. Name a file or a folder of notes.")
    seen: dict[str, tuple[int, Path, int | None]] = {}  # each text's hash, and where it is
    for path in corpus:
        counts: Counter[str] = Counter()
        for record in _document_records(path, options):
            document = record.document
            check_document_size(record.path, len(document.text), record.line)
            if not document.text.lstrip("\ufeff").strip():
                counts["empty"] += 1
            elif document.id not in seen:
                _check_characters(record)
                seen[document.id] = hash(document.text), record.path, record.line
                counts["read"] += 1
                yield document
            elif seen[document.id][0] == hash(document.text):
                counts["repeated"] += 1
            else:
                raise _one_id_twice(record, *seen[document.id][1:])
        if not (counts["read"] or counts["repeated"]):
            raise InputError(path, "there is no document with any text here. Check the path.")
        if counts["empty"] or counts["repeated"]:
            repeated = counted(counts["repeated"], "repeated document")
            logger.info("%s: skipped %d empty and %s.", path, counts["empty"], repeated)


def read_mentions(path: Path | str, options: CorpusOptions | None = None) -> Iterator[Mention]:
    """Yield the mentions of a file or folder of gold or of predictions.

    Where the text is at hand, offsets that do not fit it are logged or, if they are past its
    end or most of them are wrong, an `InputError`.
    """
    options, check = options or CorpusOptions(), OffsetCheck()
    for record in _annotation_records(Path(path), find_sources(Path(path), options), options):
        check.add(record)
        yield from record.mentions
    for warning in check.conclude():
        logger.warning(warning)


def read_annotations(paths: Paths, options: CorpusOptions | None = None) -> Annotations:
    """Read what `read_mentions` does, with the documents covered, and warnings in place of logs.

    Of several paths, the first gives the `format`.
    """
    if not (named := as_paths(paths)):
        raise ConfigError("There are no annotations to read. Name a file or a folder of them.")
    with nullcontext() if options else no_encoding_setting():
        return _read_annotations(named, options or CorpusOptions())


def _read_annotations(named: list[Path], options: CorpusOptions) -> Annotations:
    sources = {path: find_sources(path, options) for path in named}
    read = Annotations(main_format(sources[named[0]]))
    places: dict[str, tuple[Path, int | None]] = {}
    for path, own in sources.items():
        check = OffsetCheck()
        for record in _annotation_records(path, own, options):
            check.add(record)
            read.mentions += record.mentions
            name, text = record.document.id, record.document.text
            if text:
                first = places.setdefault(name, (record.path, record.line))
                if read.texts.get(name) not in (None, "", text):
                    raise _one_id_twice(record, *first)
            read.texts[name] = text or read.texts.get(name, "")
        read.warnings += check.conclude()
    return read


def _document_records(path: Path, options: CorpusOptions) -> Iterator[Record]:
    passed_over = []
    sources = find_sources(path, options)
    for source in sources:
        if source.format == "text":
            yield Record(source.path, None, notes.read_document(source, options.encoding))
        elif source.format == "pubtator":
            records = pubtator.read_pubtator(source.path, options.encoding)
            yield from (record for record in records if not record.mentions)
        elif source.format == "bioc":
            yield from bioc.read_bioc(source.path, options.encoding)
        elif source.format == "table":
            started = False
            try:
                for record in tabular.read_note_table(source, options):
                    started = True
                    yield record
            except MissingColumnError:
                # Beside notes, it may list them or hold predictions. Among tables, it is a fault.
                if started or not any(other.format == "text" for other in sources):
                    raise
                passed_over.append(source.path)
        elif source.format is None:
            passed_over.append(source.path)
        elif len(sources) == 1:
            raise InputError(source.path, "these are annotations. Name the folder of their notes.")
    if passed_over:
        message = "%s: skipped %s in no known format of notes, such as %s."
        fix = " For plain text, set `format: text`."
        logger.warning(message + fix, path, counted(len(passed_over), "file"), passed_over[0].name)


def _annotation_records(
    path: Path, sources: list[Source], options: CorpusOptions
) -> Iterator[Record]:
    format = main_format(sources)
    if format == "text":
        formats = "PubTator, BioC, brat, SemEval pipe files, or a table of doc_id, spans and cui"
        raise InputError(path, f"there are no annotations here. They can be {formats}.")
    finder = _NoteFinder(sources, options.encoding)
    for source in (source for source in sources if source.format == format):
        if format == "pubtator":
            yield from pubtator.read_pubtator(source.path, options.encoding)
        elif format == "bioc":
            yield from bioc.read_bioc(source.path, options.encoding)
        elif format == "table":
            yield from tabular.read_mention_table(source.path, options)
        elif format == "brat":
            document = finder.note_for(source)
            yield Record(source.path, None, document)
            yield from brat.read_brat(source.path, document, options.encoding)
        elif format == "pipe":
            yield from _pipe_records(source, finder, options.encoding)


class _NoteFinder:
    """Pairs an annotation file with its note: beside it, or alone with its name in the folder."""

    def __init__(self, sources: list[Source], encoding: str) -> None:
        self._encoding = encoding
        texts = [source for source in sources if source.format == "text"]
        self._by_name = {source.name: source for source in reversed(texts)}
        stems = Counter(_stem(source) for source in texts)
        self._alone = {_stem(source): source for source in texts if stems[_stem(source)] == 1}

    def note_for(self, annotations: Source, stem: str | None = None) -> Document:
        """Return the note called `stem`, or as the annotation file is; without text if absent."""
        own = _stem(annotations)
        stem = stem or own
        name = annotations.name.removesuffix(own) + stem
        found = self._by_name.get(name) or self._alone.get(stem)
        if not found and stem == own:  # the user named one annotation file, and not its folder
            beside = (annotations.path.with_name(own + suffix) for suffix in (".text", ".txt"))
            files = (file for file in beside if file != annotations.path and file.is_file())
            found = next((Source(file, "text", name) for file in files), None)
        return notes.read_document(found, self._encoding) if found else Document(name, "")


def _stem(source: Source) -> str:
    return source.name.rpartition("/")[2]


def _pipe_records(source: Source, finder: _NoteFinder, encoding: str) -> Iterator[Record]:
    document = None
    for name, lines in groupby(semeval.read_pipe(source.path, encoding), lambda x: x[1].doc_id):
        document = finder.note_for(source, semeval.without_note_suffix(name))
        for line, mention in lines:
            yield Record(source.path, line, document, [mention._replace(doc_id=document.id)])
    if document is None:
        yield Record(source.path, None, finder.note_for(source))


def _check_characters(record: Record) -> None:
    doc = record.document
    for text in (doc.id, doc.text, doc.patient, doc.note_type, doc.date):
        if text and not text.isascii() and _HALF_A_CHARACTER.search(text):
            problem = "a note or its row has half of a Unicode character. Export it again."
            raise InputError(record.path, problem, record.line)


def _one_id_twice(record: Record, path: Path, line: int | None) -> InputError:
    """Say where the first document is, and not the id: under shifted columns, that is text."""
    first = f"{path}, line {line}" if line else path
    problem = f"two different documents have one id: this one, and the one in {first}."
    fix = "Give each its own id: rename a file, or set `id_column` to a column that is unique."
    return InputError(record.path, f"{problem} {fix}", record.line)
