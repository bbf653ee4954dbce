"""Writing predictions and labels in the format that their user needs."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from weaklink.corpus.formats import bioc, brat, omop, pubtator, semeval, tabular, tokenized
from weaklink.corpus.formats.records import Annotated, NameOf
from weaklink.errors import ConfigError, InputError
from weaklink.files.text import plain_suffix, without_gz
from weaklink.text.claims import Mention
from weaklink.text.document import Document

#: Each format's writer, and the suffixes that ask for it.
_WRITERS: dict[str, tuple[Callable[[Path, Annotated, NameOf], None], tuple[str, ...]]] = {
    "jsonl": (tabular.write_jsonl, (".jsonl", ".ndjson")),
    "parquet": (tabular.write_parquet, (".parquet", ".pq")),
    "csv": (tabular.write_csv, (".csv", ".tsv", ".xlsx")),
    "pipe": (semeval.write_pipes, (".pipe",)),
    "pubtator": (pubtator.write_pubtator, (".pubtator",)),
    "bioc": (bioc.write_bioc, (".xml", ".bioc")),
    "brat": (brat.write_brat, (".brat",)),
    "conll": (tokenized.write_conll, (".conll",)),
    "docbin": (tokenized.write_docbin, (".spacy",)),
    "omop": (omop.write_omop, ()),
}
OUTPUT_FORMATS = tuple(_WRITERS)
_FOLDERS = ("pipe", "brat")
_NEVER_GZIPPED = (".parquet", ".pq", ".xlsx", ".spacy", ".pipe", ".brat")


def output_format(path: Path, format: str | None = None) -> str:
    """Return the format in which `write_mentions` would write to `path`.

    >>> output_format(Path("out.jsonl.gz")), output_format(Path("dev.PubTator.txt"))
    ('jsonl', 'pubtator')
    """
    known = f"Give --format as one of: {', '.join(OUTPUT_FORMATS)}."
    suffixes = [suffix.lower() for suffix in without_gz(path).suffixes[-2:]]
    implied = (n for s in suffixes[::-1] for n, (_, ends) in _WRITERS.items() if s in ends)
    name = format.lower() if format else next(implied, None)
    if name is None:
        raise ConfigError(f"{path}: the name does not say which format to write. {known}")
    if name not in _WRITERS:
        raise ConfigError(f"There is no output format {format!r}. {known}")
    suffix, own = plain_suffix(path), _WRITERS["csv" if name == "omop" else name][1]
    if format and suffix not in own and any(suffix in ends for _, ends in _WRITERS.values()):
        fix = f"End the name in {own[0]}, or change --format."
        raise ConfigError(f"{path}: {suffix} is the suffix of another format than {name}. {fix}")
    if without_gz(path) != path and plain_suffix(path) in _NEVER_GZIPPED:
        raise ConfigError(f"{path}: this format is not gzipped. Take .gz off the name.")
    if name not in _FOLDERS and path.is_dir():
        raise InputError(path, f"this is a folder, and {name} is one file. Name a file.")
    return name


def write_mentions(
    path: Path | str,
    annotated: Annotated,
    format: str | None = None,
    name_of: NameOf | None = None,
) -> int:
    """Write mentions, whole or not at all and privately, and return how many there were.

    Parameters
    ----------
    path
        A file, or a folder for pipe and brat. A folder that holds anything but weaklink's own
        unchanged output is refused.
    annotated
        Each document with its mentions. It is read once, as it is written.
    format
        One of `OUTPUT_FORMATS`. By default, the one that the suffix of `path` implies.
    name_of
        Gives a CUI's name, for the formats that have a place for it.
    """
    write, _ = _WRITERS[output_format(Path(path), format)]
    count = 0

    def counted() -> Iterator[tuple[Document, Sequence[Mention]]]:
        nonlocal count
        for document, mentions in annotated:
            count += len(mentions)
            yield document, mentions

    write(Path(path), counted(), name_of or (lambda cui: None))
    return count
