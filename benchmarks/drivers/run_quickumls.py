"""QuickUMLS with a lower-cased index and its default measure, threshold and window."""

from quickumls import QuickUMLS
from timing import dispatch, time_texts


def annotate(index: str, texts: str) -> None:
    """Time `match`, for every semantic type."""
    matcher = QuickUMLS(index, threshold=0.7, similarity_name="jaccard", accepted_semtypes=None)
    time_texts(lambda text: len(matcher.match(text)), texts)


if __name__ == "__main__":
    dispatch([annotate])
