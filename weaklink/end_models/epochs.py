"""The training loop that all end models share: early stopping, and a checkpoint every epoch."""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from weaklink.end_models.settings import Settings
from weaklink.end_models.stored import Arrays, read_folder, write_folder
from weaklink.errors import InputError
from weaklink.files.store import atomic_folder, recover_folder
from weaklink.progress import progress

logger = logging.getLogger(__name__)

_LEAST_GAIN = 0.01  # of the loss


class Learner(Protocol):
    """Something that learns an epoch at a time."""

    def learn(self, epoch: int, rng: np.random.Generator) -> float | None:
        """Train for an epoch, and return the loss on the held-out labels if there are any."""

    def state(self) -> Arrays:
        """Return a copy of all that `learn` changes."""

    def restore(self, state: Mapping[str, np.ndarray]) -> None:
        """Go back to a `state`."""


def run_epochs(
    title: str, learner: Learner, settings: Settings, folder: Path
) -> list[float | None]:
    """Train until the held-out loss stops falling, and leave the learner at its best epoch.

    An epoch depends only on the state before it, the seed and its number. So going on from the
    checkpoint in `folder` gives what an unbroken run would have. Returns each epoch's loss.
    """
    losses, best = _resume(learner, folder)
    with progress(title, settings.epochs) as advance:
        advance(len(losses))
        while len(losses) < settings.epochs and _epochs_without_gain(losses) < settings.patience:
            epoch = len(losses)
            losses.append(learner.learn(epoch, np.random.default_rng([settings.seed, epoch])))
            logger.debug("Epoch %d: held-out loss %s", epoch + 1, losses[-1])
            state, behind = learner.state(), _epochs_without_gain(losses)
            best = best if behind else state
            with atomic_folder(folder) as scratch:
                parts = {"last": state} | ({"best": best} if behind else {})
                write_folder(scratch, "checkpoint", {"losses": losses}, parts)
            advance(1)
    learner.restore(best)
    return losses


def _epochs_without_gain(losses: list[float | None]) -> int:
    """Count the epochs since the best.

    >>> _epochs_without_gain([3.0, 2.0, 2.5, 1.999]), _epochs_without_gain([None, None])
    (2, 0)
    """
    lowest, since = np.inf, 0
    for loss in losses:
        if loss is None or loss < lowest * (1 - _LEAST_GAIN):
            lowest, since = loss or 0, 0
        else:
            since += 1
    return since


def _resume(learner: Learner, folder: Path) -> tuple[list[Any], Arrays]:
    if recover_folder(folder).exists():
        try:
            record, parts = read_folder(folder, "checkpoint")
        except InputError:
            logger.warning("The checkpoint is damaged, so training starts over.")
        else:
            logger.info("Resuming after epoch %d.", len(record["losses"]))
            learner.restore(parts["last"])
            return record["losses"], parts.get("best", parts["last"])
    return [], learner.state()
