"""A Hugging Face encoder, whose frozen states the tagger reads beside its own embeddings."""

from functools import lru_cache
from pathlib import Path

import numpy as np

from weaklink.end_models.features import Sentences
from weaklink.matching.pretrained import load_encoder

_LAYERS = 4  # the last ones, averaged
_REMEMBERED_SENTENCES = 20_000


class Pretrained:
    """The encoder with this name or in this folder. A name that is not cached is downloaded."""

    def __init__(self, name: str) -> None:
        self._tokenizer, self._model = load_encoder(name)
        self.width: int = self._model.config.hidden_size
        self._subwords = lru_cache(_REMEMBERED_SENTENCES)(self._encode)

    def save(self, folder: Path) -> None:
        """Write the encoder, so that the model that uses it loads without a network."""
        self._tokenizer.save_pretrained(folder)
        self._model.save_pretrained(folder)

    def states(self, sentences: Sentences) -> np.ndarray:
        """Return each token's mean over its subwords; shape (tokens, width)."""
        starts, ends, _, _ = sentences.tokens
        states = np.zeros((len(starts), self.width), np.float32)
        for first, stop in zip(sentences.bounds[:-1], sentences.bounds[1:], strict=True):
            if first < stop:
                origin = starts[first]
                offsets, vectors = self._subwords(sentences.text[origin : ends[stop - 1]])
                shares = (offsets[:, 0] < ends[first:stop, None] - origin) & (
                    offsets[:, 1] > starts[first:stop, None] - origin
                )
                weights = shares / np.maximum(shares.sum(1, keepdims=True), 1)
                states[first:stop] = weights.astype(np.float32) @ vectors
        return states

    def _encode(self, sentence: str) -> tuple[np.ndarray, np.ndarray]:
        """Encode one sentence alone, since padding it among others would change its last digits."""
        import torch

        limit = min(self._tokenizer.model_max_length, self._model.config.max_position_embeddings)
        batch = self._tokenizer(
            sentence,
            return_offsets_mapping=True,
            return_tensors="pt",
            truncation=True,
            max_length=limit,
        )
        offsets = batch.pop("offset_mapping")[0].numpy()
        with torch.inference_mode():
            layers = self._model(**batch.to(self._model.device), output_hidden_states=True)
        return offsets, torch.stack(layers.hidden_states[-_LAYERS:]).mean(0)[0].half().cpu().numpy()
