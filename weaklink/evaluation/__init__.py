"""Scoring predictions against gold, under named protocols."""

from weaklink.evaluation.protocols import PROTOCOLS
from weaklink.evaluation.scores import Counts, Scores
from weaklink.evaluation.scoring import annotated_ids, evaluate, read_gold

__all__ = ["PROTOCOLS", "Counts", "Scores", "annotated_ids", "evaluate", "read_gold"]
