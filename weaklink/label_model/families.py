"""Finding the LFs that are not independent, so that their agreement counts once."""

from collections.abc import Sequence
from itertools import permutations
from typing import NamedTuple

import numpy as np

from weaklink.label_model.evidence import Evidence

_ENOUGH_VOTES = 20  # with fewer, any two LFs may agree by chance
_COPY = 0.9  # Jaccard index of two LFs' votes
_CONTAINED = 0.95  # share of an LF's votes that another casts too, beyond chance
_ALIKE = 0.75  # correlation of two LFs
_USUALLY = 0.5
_DEPENDENT = 0.6  # correlation of two LFs that the other LFs do not explain


class Families(NamedTuple):
    """How LFs group into independent sources."""

    names: list[str]  # of each source
    member_of: list[int]  # each LF's source
    originals: list[int]  # the earlier LF that each one copies, or its own position
    #: Pairs of sources, of which the second finds most of what the first does. Its silence on
    #: the first's candidates is then evidence, though it has not declared itself exhaustive.
    expected: Sequence[Sequence[int]] = ()

    def members(self, family: int) -> list[int]:
        """Return the positions of a source's LFs."""
        return [lf for lf, own in enumerate(self.member_of) if own == family]


def independent(evidence: Evidence) -> Families:
    """Take each LF as a source of its own."""
    positions = list(range(len(evidence.voters)))
    return Families([voter.name for voter in evidence.voters], positions, positions)


def find_families(evidence: Evidence) -> Families:
    """Group LFs that declare one family, that learned from each other, or that vote alike."""
    voters = evidence.voters
    count, names = len(voters), [voter.name for voter in voters]
    group, originals = list(range(count)), list(range(count))

    def join(one: int, other: int) -> None:
        kept, lost = sorted((group[one], group[other]))
        group[:] = [kept if own == lost else own for own in group]

    signs = np.sign(evidence.stance).astype(np.float64)
    sides = np.concatenate([signs > 0, signs < 0]).astype(np.float64)
    shared = sides.T @ sides
    cast = np.diag(shared)
    comparable = (np.minimum.outer(cast, cast) >= _ENOUGH_VOTES) & ~np.eye(count, dtype=bool)
    comparable &= np.equal.outer(*[[voter.proposes for voter in voters]] * 2)
    jaccard = comparable * shared / np.maximum(np.add.outer(cast, cast) - shared, 1)

    for lf, voter in enumerate(voters):
        for earlier in range(lf):
            declared = voter.family is not None and voter.family == voters[earlier].family
            if declared or jaccard[lf, earlier] >= _COPY:
                join(lf, earlier)
            if not declared and jaccard[lf, earlier] >= _COPY and originals[lf] == lf:
                originals[lf] = originals[earlier]
        if voter.family is None:
            for teacher in voter.teachers:
                if cast[names.index(teacher)] and (signs[:, names.index(teacher)] > 0).any():
                    join(lf, names.index(teacher))

    chance = cast / max(len(evidence), 1)
    beyond_chance = (shared / np.maximum(cast, 1)[:, None] - chance) / np.maximum(1 - chance, 0.05)
    contained = comparable & (beyond_chance >= _CONTAINED) & np.less.outer(cast, cast)
    distinct = [lf for lf in range(count) if originals[lf] == lf]
    dependent = np.zeros((count, count), bool)
    dependent[np.ix_(distinct, distinct)] = _dependent(signs[:, distinct])
    closeness = np.where(contained | (comparable & dependent), jaccard, 0)
    for lf in distinct:
        if voters[lf].family is None and closeness[lf].any():
            join(lf, int(closeness[lf].argmax()))

    heads = sorted(set(group))
    declared_names = {
        group[lf]: v.family for lf, v in reversed(list(enumerate(voters))) if v.family
    }
    families = Families(
        [declared_names.get(head, names[head]) for head in heads],
        [heads.index(own) for own in group],
        originals,
    )
    return families._replace(expected=_expected(evidence, families))


def _expected(evidence: Evidence, families: Families) -> list[list[int]]:
    members = [families.members(family) for family in range(len(families.names))]
    finds = {
        f: evidence.proposal[:, own].max(axis=1, initial=0) >= 0.5 for f, own in enumerate(members)
    }
    finds = {family: found for family, found in finds.items() if found.sum() >= _ENOUGH_VOTES}
    return [
        [one, other]
        for one, other in permutations(finds, 2)
        if finds[other][finds[one]].mean() >= _USUALLY
    ]


def _dependent(signs: np.ndarray) -> np.ndarray:
    """Say which columns go together more than truth explains. With two, nothing can tell."""
    if signs.shape[1] < 3 or len(signs) < _ENOUGH_VOTES:
        return np.zeros((signs.shape[1],) * 2, bool)
    scaled = (signs - signs.mean(axis=0)) / np.maximum(signs.std(axis=0), 1e-9)
    correlation = scaled.T @ scaled / len(signs)
    precision = np.linalg.inv(correlation + 0.02 * np.eye(signs.shape[1]))
    spread = np.sqrt(np.diag(precision))
    return (correlation >= _ALIKE) | (-precision / np.outer(spread, spread) >= _DEPENDENT)
