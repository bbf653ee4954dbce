"""mmlite, a port of MetaMapLite, with its default settings."""

from mmlite import MetaMapLite
from timing import dispatch, time_texts


def annotate(index: str, texts: str) -> None:
    """Time `process_text`."""
    matcher = MetaMapLite(index_directory=index)
    time_texts(lambda text: len(matcher.process_text(text)), texts)


if __name__ == "__main__":
    dispatch([annotate])
