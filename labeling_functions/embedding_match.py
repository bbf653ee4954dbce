"""`embedding_match`: the nearest names under a sentence encoder; an extra."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import Field

from labeling_functions.lexical.english import FUNCTION_WORDS
from labeling_functions.lexical.senses import Senses, sense_finder
from labeling_functions.lexical.spans import Taken, outermost_votes
from weaklink import Candidate, Document, Judge, Vote, load_encoder

_LONGEST_PHRASE = 4
_MOST_SUBWORDS = 32
_NAMES_AT_ONCE = 256
_NAMES_PER_HEAD = 40_000  # a word is a head if it ends one name in so many


class EmbeddingMatch(Judge):
    """Links a phrase that no dictionary LF matched to the name that means most nearly the same.

    The phrases are runs of two to four content words that end as the vocabulary's names do. The
    names are encoded once and stored with the compiled vocabulary.
    """

    family: str | None = "embeddings"
    precision: float = 0.55
    reads: tuple[str, ...] = ("exact_match", "variants", "synonyms")
    encoder: str = Field(
        "sentence-transformers/all-MiniLM-L6-v2", description="A Hugging Face name."
    )
    path: Path | None = Field(None, description="A saved encoder's folder, in place of `encoder`.")
    pooling: Literal["mean", "cls"] = Field("mean", description="SapBERT needs `cls`.")
    threshold: float = Field(0.87, gt=0, lt=1, description="The least cosine.")

    def missing(self) -> list[str]:
        """Say if the extra is not installed."""
        return (
            [] if find_spec("transformers") else ['transformers: `pip install ".[transformers]"`']
        )

    @cached_property
    def loaded(self) -> tuple[Any, Any]:
        """The tokenizer and the model."""
        return load_encoder(str(self.path or self.encoder))

    @cached_property
    def heads(self) -> set[str]:
        """The words that end several names."""
        lexicon = self.vocabulary.lexicon
        return {
            w
            for w, count in lexicon.head_counts().items()
            if count > len(lexicon) // _NAMES_PER_HEAD
        }

    @cached_property
    def vectors(self) -> np.ndarray:
        """Each term's unit vector; shape (terms, width)."""
        lexicon = self.vocabulary.lexicon

        def build() -> dict[str, np.ndarray]:
            names = [" ".join(words).replace(" ,", ",") for _, words in lexicon.terms()]
            order = np.argsort([len(name) for name in names], kind="stable")
            vectors = np.empty((len(names), self.loaded[1].config.hidden_size), np.float32)
            for batch in np.array_split(order, len(names) // _NAMES_AT_ONCE + 1):
                vectors[batch] = self._encode([names[term] for term in batch])
            return {"vectors": vectors}

        weights = hashlib.sha256()  # not the encoder's name, which may outlast a retraining
        for layer in self.loaded[1].parameters():
            weights.update(layer.detach().cpu().numpy().tobytes())
        name = f"embeddings-{weights.hexdigest()[:32]}-{self.pooling}"
        return lexicon.derived(name, build)["vectors"]

    def _encode(self, texts: list[str]) -> np.ndarray:
        import torch

        tokenizer, model = self.loaded
        batch = tokenizer(
            texts, padding=True, truncation=True, max_length=_MOST_SUBWORDS, return_tensors="pt"
        )
        with torch.inference_mode():
            states = model(**batch.to(model.device)).last_hidden_state
        pooled = (
            states[:, 0]
            if self.pooling == "cls"
            else (states * batch["attention_mask"][..., None]).sum(1)
        )
        return torch.nn.functional.normalize(pooled).cpu().numpy()

    def review(self, doc: Document, candidates: Sequence[Candidate]) -> Iterator[Vote]:
        """Vote for each phrase whose nearest name is near enough.

        A document's phrases are encoded together, and apart from other documents', since padding
        changes a vector's last digits.
        """
        spans = [
            doc.token_span(*place) for place in self._phrases(doc, Taken(doc, candidates, 0.45))
        ]
        phrases = sorted({span.text.lower() for span in spans})
        senses: dict[str, Senses] = {}
        for at in range(0, len(phrases), _NAMES_AT_ONCE):
            batch = phrases[at : at + _NAMES_AT_ONCE]
            for phrase, cosines in zip(batch, self._encode(batch) @ self.vectors.T, strict=True):
                nearness = (cosines.max() - self.threshold) / (1 - self.threshold)
                if nearness >= 0:
                    score = round(min(1.0, 0.6 + float(nearness)), 2)
                    terms = (int(cosines.argmax()),)
                    senses[phrase] = sense_finder(self.vocabulary).loose(
                        terms, phrase, score, False
                    )
        matched: defaultdict[str, set[int]] = defaultdict(set)  # the tokens that have each CUI
        for candidate in candidates:
            matched[candidate.cui].update(candidate.span.token_range)
        # A phrase around a match of the same concept only adds words to it: "severe asthma".
        found = {
            (span.start, span.end): own
            for span in spans
            if (own := senses.get(span.text.lower()))
            and all(matched[cui].isdisjoint(span.token_range) for cui, _ in own)
        }
        return outermost_votes(doc, found)

    def _phrases(self, doc: Document, taken: Taken) -> Iterator[tuple[int, int]]:
        words, run = doc.words, 0
        for at, word in enumerate(words):
            run = run + 1 if word.isalpha() and word not in FUNCTION_WORDS else 0
            if word in self.heads:
                firsts = range(at - min(run, _LONGEST_PHRASE) + 1, at)
                yield from ((first, at + 1) for first in firsts if taken.leaves(first, at + 1))
