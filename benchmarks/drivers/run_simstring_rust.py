"""simstring-rust, with character trigrams and the cosine."""

from simstring_rust.database import HashDb
from simstring_rust.extractors import CharacterNgrams
from simstring_rust.measures import Cosine
from simstring_rust.searcher import Searcher
from timing import dispatch, read_texts, time_searches


def search(names: str, *queries: str) -> None:
    """Index the names, and time each file of queries."""
    database = HashDb(CharacterNgrams(n=3, endmarker="\x01"))
    for name in read_texts(names):
        database.insert(name)
    searcher = Searcher(database, Cosine())
    time_searches(lambda batch, least: [searcher.search(q, least) for q in batch], queries)


if __name__ == "__main__":
    dispatch([search])
