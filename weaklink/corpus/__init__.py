"""Notes and their annotations, read from and written to the field's file formats."""

from weaklink.corpus.detection import detect_format, prefers_fragments
from weaklink.corpus.options import CorpusOptions
from weaklink.corpus.reading import Annotations, read_annotations, read_corpus, read_mentions
from weaklink.corpus.writing import OUTPUT_FORMATS, output_format, write_mentions

__all__ = [
    "OUTPUT_FORMATS",
    "Annotations",
    "CorpusOptions",
    "detect_format",
    "output_format",
    "prefers_fragments",
    "read_annotations",
    "read_corpus",
    "read_mentions",
    "write_mentions",
]
