"""The vectors that a model learned for words and concepts."""

from os import PathLike
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from weaklink.end_models.model import EndModel
from weaklink.end_models.network import unit
from weaklink.errors import ConfigError
from weaklink.files.store import write_table
from weaklink.text.tokens import normalize
from weaklink.vocabulary.vocabulary import Vocabulary


class Embeddings:
    """A model's vectors. It knows words only by hash, so those of the vocabulary name them.

    Attributes
    ----------
    words, concepts
        Each word's or CUI's vector.
    """

    def __init__(self, model: EndModel, vocabulary: Vocabulary) -> None:
        every = pa.concat_arrays([vocabulary.lexicon.words, vocabulary.others.words])
        spelled = pc.unique(every.filter(pc.utf8_is_alpha(every))).sort().to_pylist()
        self._model = model
        self.words, self.concepts = model.word_vectors(spelled), model.concept_vectors()

    def neighbours(self, key: str, count: int = 10) -> dict[str, float]:
        """Return the CUIs nearest to a CUI, or the words nearest to a word, with their cosines."""
        if key in self.concepts:
            among, vector = self.concepts, self.concepts[key]
        elif own := self._model.word_vectors([key := normalize(key)]):
            among, vector = self.words, own[key]
        else:
            raise ConfigError(
                "the model has no vector for that. Give one word, or a CUI it covers."
            )
        keys = [other for other in among if other != key]
        vectors = unit(np, np.array([vector, *(among[other] for other in keys)]))
        cosines = vectors[1:] @ vectors[0]
        return {keys[at]: float(cosines[at]) for at in np.argsort(-cosines, kind="stable")[:count]}

    def write(self, path: str | PathLike[str]) -> int:
        """Write a Parquet table of `kind` (word or concept), `key` and `vector`; count its rows."""
        columns = {
            "kind": ["word"] * len(self.words) + ["concept"] * len(self.concepts),
            "key": [*self.words, *self.concepts],
            "vector": [*self.words.values(), *self.concepts.values()],
        }
        write_table(Path(path), "embeddings", pa.table(columns))
        return len(self.words) + len(self.concepts)
