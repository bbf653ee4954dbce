"""MedCAT with its regex tokenizer, which is its fastest, self-trained without labels."""

import re
from pathlib import Path

from medcat.cat import CAT
from timing import dispatch, read_texts, time_texts


def build(rrf: str, index: str, training: str) -> None:
    """Make the concept database and word vectors, and train on unlabelled text."""
    import pandas as pd
    from gensim.models import Word2Vec
    from medcat.config import Config
    from medcat.model_creation.cdb_maker import CDBMaker
    from medcat.vocab import Vocab

    with Path(rrf, "MRCONSO.RRF").open(encoding="utf-8") as lines:
        rows = [line.split("|") for line in lines]
    names = [(row[0], row[14], "P" if row[2] == "P" else "A") for row in rows]
    config = Config()
    config.general.nlp.provider = "regex"
    table = pd.DataFrame(names, columns=["cui", "name", "name_status"])
    concepts = CDBMaker(config).prepare_csvs([table])

    texts, words = read_texts(training), Vocab()
    sentences = [re.findall(r"\w+", text.lower()) for text in texts]
    vectors = Word2Vec(sentences, vector_size=100, min_count=2, workers=1, seed=0).wv
    for word in vectors.index_to_key:
        words.add_word(word, int(vectors.get_vecattr(word, "count")), vectors[word])
    words.init_cumsums()
    model = CAT(concepts, words, config)
    model.trainer.train_unsupervised(texts)
    model.save_model_pack(index, "pack", make_archive=False, add_hash_to_pack_name=False)


def annotate(index: str, texts: str) -> None:
    """Time `get_entities`."""
    model = CAT.load_model_pack(str(Path(index, "pack")))
    time_texts(lambda text: len(model.get_entities(text)["entities"]), texts)


if __name__ == "__main__":
    dispatch([build, annotate])
