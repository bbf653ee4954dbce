"""Snorkel's label model, fitted on one column for each independent source."""

import logging
import random
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

#: Snorkel's moment equations have no solution for fewer columns.
MINIMUM_SOURCES = 3

_EPOCHS = 200


def conditional_probabilities(
    matrix: np.ndarray, balance: float, precisions: np.ndarray
) -> np.ndarray:
    """Estimate how each source votes on wrong and on right candidates.

    Parameters
    ----------
    matrix
        Shape (candidates, sources), in Snorkel's convention: 1 for, 0 against, -1 silent.
    balance
        The share of the candidates that are right.
    precisions
        Where each source's accuracy starts from.

    Returns
    -------
    np.ndarray
        Shape (sources, 3, 2): the probability of (silent, against, for) given (wrong, right).
    """
    with _global_state_kept():
        from snorkel.labeling.model import LabelModel

        model = LabelModel(cardinality=2, verbose=False)
        model.fit(
            matrix,
            class_balance=[1 - balance, balance],
            prec_init=precisions.tolist(),
            n_epochs=_EPOCHS,
            optimizer="adam",
            lr=0.02,
            seed=0,
            progress_bar=False,
        )
        return model.get_conditional_probs()


@contextmanager
def _global_state_kept() -> Iterator[None]:
    """Undo Snorkel's reseeding of the caller's generators, and fit on one thread.

    The matrices have a few dozen entries, so more threads would only wait for each other.
    """
    import torch

    states = random.getstate(), np.random.get_state(), torch.get_rng_state()
    threads, handlers = torch.get_num_threads(), logging.root.handlers[:]
    torch.set_num_threads(1)
    try:
        yield
    finally:
        random.setstate(states[0])
        np.random.set_state(states[1])
        torch.set_rng_state(states[2])
        torch.set_num_threads(threads)
        logging.root.handlers[:] = handlers
