"""Scoring predictions against gold, under named protocols."""

from weaklink.evaluation.protocols import PROTOCOLS
from weaklink.evaluation.scores import Counts, Scores
from weaklink.evaluation.scoring import evaluate, read_gold

__all__ = ["PROTOCOLS", "Counts", "Scores", "evaluate", "read_gold"]
