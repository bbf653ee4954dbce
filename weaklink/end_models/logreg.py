"""`logreg`: one-versus-rest logistic regression on word counts, from scikit-learn."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from weaklink.end_models.classifier import Optimiser, SentenceClassifier
from weaklink.end_models.examples import Example
from weaklink.end_models.settings import LogRegSettings
from weaklink.end_models.stored import Arrays
from weaklink.end_models.terms import Terms

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_SAMPLED = 1_000  # of the sentences without a concept: this many likely ones, and as many others
_PASSES, _LEARNING_RATE = 4, 0.2


class LogReg(SentenceClassifier):
    """A sparse logistic regression for each concept."""

    kind, settings_class = "logreg", LogRegSettings
    settings: LogRegSettings

    def _counts(self, sentences: Terms) -> "csr_array":
        """Count each sentence's known wordings and senses; shape (sentences, features)."""
        from scipy.sparse import csr_array

        hashes, owners = sentences.hashes.ravel(), sentences.owners.repeat(2)
        rows = self._table.rows(hashes)
        entries = np.ones(np.count_nonzero(rows), np.float32), (owners[rows > 0], rows[rows > 0])
        return csr_array(entries, (sentences.size, len(self._table)))

    def _use(self, weights: Mapping[str, np.ndarray]) -> None:
        self._weights = dict(weights)
        self._coefficients = _matrix(weights, len(self._table)).T.tocsr()

    def _logits(self, sentences: Terms) -> np.ndarray:
        return (self._counts(sentences) @ self._coefficients).toarray() + self._weights["bias"]

    def _optimiser(self) -> Optimiser:
        return _OneVersusRest(self)


def _matrix(weights: Mapping[str, np.ndarray], features: int) -> "csr_array":
    """Return the coefficients; shape (concepts, features)."""
    from scipy.sparse import csr_array

    parts = weights["values"], weights["features"], weights["bounds"]
    matrix = csr_array(parts, (len(weights["bias"]), features))
    matrix.check_format()
    return matrix


class _OneVersusRest:
    """Improves each concept's regression on its sentences and a sample of the others.

    The sample has the sentences that it most nearly accepts, as the rest teach it little.
    """

    def __init__(self, model: LogReg) -> None:
        concepts = len(model.cuis)
        self._model = model
        self._weights: Arrays = {
            "values": np.zeros(0, np.float32),
            "features": np.zeros(0, np.int32),
            "bounds": np.zeros(concepts + 1, np.int32),
            "bias": np.full(concepts, -np.log(concepts + 1), np.float32),
        }

    def state(self) -> Arrays:
        return self._weights

    def restore(self, state: Mapping[str, np.ndarray]) -> None:
        self._weights = dict(state)

    def learn(self, examples: Sequence[Example], epoch: int, rng: np.random.Generator) -> None:
        from scipy.sparse import csc_array, csr_array, vstack
        from sklearn import config_context
        from sklearn.linear_model import SGDClassifier

        model, bias = self._model, self._weights["bias"].copy()
        counts = model._counts(model._read(examples, rng))
        by_feature = counts.tocsc()
        rows, columns, probabilities = zip(*model._targets(examples), (0, 0, 0.0), strict=True)
        targets = csc_array((probabilities, (rows, columns)), (len(examples), len(bias)))
        before, after = _matrix(self._weights, counts.shape[1]), []
        for concept in range(len(bias)):
            own, target = before[[concept]], targets[:, [concept]].toarray().ravel()
            present = np.flatnonzero(target)[-_SAMPLED:]
            scores = by_feature[:, own.indices] @ own.data + rng.random(len(target)) * 1e-3
            hard = np.argsort(-np.where(target > 0, -np.inf, scores))[:_SAMPLED]
            absent = np.concatenate([hard, rng.integers(len(target), size=_SAMPLED), present])
            regression = SGDClassifier(
                "log_loss",
                penalty="l1",
                alpha=model.settings.penalty,
                max_iter=_PASSES,
                tol=None,
                learning_rate="constant",
                eta0=_LEARNING_RATE / (1 + 0.3 * epoch),
                random_state=int(rng.integers(2**31)),
            )
            present = np.append(present, 0)  # so that both classes occur, if with no weight
            with config_context(assume_finite=True, skip_parameter_validation=True):
                regression.fit(
                    counts[np.concatenate([present, absent])],
                    np.repeat([1, 0], [len(present), len(absent)]),
                    own.toarray(),
                    bias[concept : concept + 1],
                    np.concatenate([target[present], 1 - target[absent]]),
                )
            after.append(csr_array(regression.coef_))
            bias[concept] = regression.intercept_[0]
        matrix = vstack(after, "csr", np.float32)
        arrays = {"values": matrix.data, "features": matrix.indices, "bounds": matrix.indptr}
        self._weights = arrays | {"bias": bias}
