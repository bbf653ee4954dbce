"""`label_matrix`: the votes as Snorkel lays them out."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from weaklink.label_model.evidence import Evidence, Voter
from weaklink.parallel import open_pool
from weaklink.project.applying import StoredVotes, apply_with
from weaklink.project.config import CONFIG_NAME
from weaklink.project.project import Project, ProjectLike


class LabelMatrix(NamedTuple):
    """What `snorkel.labeling.LFAnalysis(matrix, lfs)` takes, and the candidate in each row."""

    matrix: np.ndarray  # shape (candidates, LFs): 1 for, 0 against, -1 abstain
    lfs: list[Voter]
    candidates: pd.DataFrame


def label_matrix(project: ProjectLike = CONFIG_NAME, *, workers: int = 1) -> LabelMatrix:
    """Apply the LFs if need be, and return their votes on the corpus's candidates.

    An LF is against a candidate if it vetoes it, gives its span another CUI or, being
    exhaustive, passes it over. The rows come in the order of `Fit.labels`.
    """
    project = Project.open(project)
    matrices, candidates = [], []
    with project.writing(), open_pool(workers) as pool:
        names = list(apply_with(project, pool).runs)
        voters = [Voter.of(node) for node in project.graph.nodes.values()]
        for votes in StoredVotes(project, names):
            evidence = Evidence(votes, voters, project.vocabulary)
            matrices.append(evidence.label_matrix())
            candidates.append(evidence.candidates)
    return LabelMatrix(np.concatenate(matrices), voters, pa.concat_tables(candidates).to_pandas())
