"""The table of each LF's estimated accuracy on each CUI."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from weaklink.label_model.evidence import Evidence
from weaklink.label_model.model import LabelModel
from weaklink.label_model.shifts import expit, logit

_Z_90 = 1.645
_MERGE_EVERY = 20


def tally(evidence: Evidence, probability: np.ndarray) -> pa.Table:
    """Count each (LF, CUI) cell's votes in a batch, and how many are expected to be right.

    A proposal is right if the candidate is, and a veto if it is not.
    """
    judging = np.array([not voter.proposes for voter in evidence.voters], bool)
    cast = (evidence.proposal > 0) | (evidence.stance < 0) | (judging & (evidence.stance > 0))
    candidate, lf = np.nonzero(cast)
    right = np.where(
        evidence.stance[candidate, lf] < 0, 1 - probability[candidate], probability[candidate]
    )
    cuis = evidence.candidates["cui"].take(candidate)
    return _summed([pa.table({"lf": lf, "cui": cuis, "votes": np.ones_like(lf), "right": right})])


def _summed(tallies: list[pa.Table]) -> pa.Table:
    groups = pa.concat_tables(tallies).group_by(["lf", "cui"], use_threads=False)
    sums = groups.aggregate([("votes", "sum"), ("right", "sum")])
    return sums.rename_columns({"votes_sum": "votes", "right_sum": "right"}).select(
        tallies[0].column_names
    )


def accuracy_table(model: LabelModel, tallies: Iterable[pa.Table]) -> pa.Table:
    """Return a row for each (LF, CUI) cell with votes.

    `accuracy` is the expected share of its `votes` that are right, and `low` to `high` a 90%
    interval for it. `shift` is the part of that estimate that enters the posterior.
    """
    held: list[pa.Table] = []
    for table in tallies:
        held = [_summed([*held, table])] if len(held) == _MERGE_EVERY else [*held, table]
    cells = _summed(held).sort_by(
        [("lf", "ascending"), ("votes", "descending"), ("cui", "ascending")]
    )
    lfs, cuis, vocabulary = cells["lf"].to_pylist(), cells["cui"].to_pylist(), model.vocabulary
    types = {cui: model.type_of(cui) for cui in set(cuis)}
    names = {cui: vocabulary.name(cui) if vocabulary else None for cui in types}
    fitted = [model.shifts_.get(lf, types[cui], cui) for lf, cui in zip(lfs, cuis, strict=True)]
    shift, spread = np.array(fitted, float).reshape(-1, 2).T
    accuracy = cells["right"].to_numpy() / cells["votes"].to_numpy()
    return pa.table(
        {
            "lf": pa.array([model.voters[lf].name for lf in lfs], pa.string()),
            "cui": cells["cui"],
            "name": pa.array([names[cui] for cui in cuis], pa.string()),
            "semantic_type": pa.array([types[cui] or None for cui in cuis], pa.string()),
            "votes": cells["votes"],
            "accuracy": accuracy.round(4),
            "low": expit(logit(accuracy) - _Z_90 * spread).round(4),
            "high": expit(logit(accuracy) + _Z_90 * spread).round(4),
            "shift": shift.round(4),
        }
    )
