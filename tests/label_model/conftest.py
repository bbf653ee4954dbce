import numpy as np
import pandas as pd
import pytest

from weaklink import Votes


class Planted:
    """Votes drawn from known accuracies, with the truth behind each candidate.

    Each place in a document is a true mention or a false one. LF `lf` proposes a place with the
    probability `rates(lf, cui, is_true)`. `copies` maps a further LF to the one that it repeats
    and how faithfully.
    """

    def __init__(self, lfs, rates, share_true=lambda cui: 0.6, copies=(), places=6000, seed=0):
        random = np.random.default_rng(seed)
        cuis = [f"C{number:02}" for number in random.integers(30, size=places)]
        true = random.random(places) < [share_true(cui) for cui in cuis]
        self.places = pd.DataFrame(
            {
                "doc_id": [f"d{place // 20:04}" for place in range(places)],
                "start": np.arange(places) % 20 * 50,
                "cui": cuis,
                "true": true,
            }
        ).assign(end=lambda frame: frame["start"] + 5)
        cast = {
            lf: random.random(places)
            < [rates(lf, *place) for place in zip(cuis, true, strict=True)]
            for lf in lfs
        }
        for copy, (original, faithful) in dict(copies).items():
            fresh = random.random(places) < cast[original].mean()
            cast[copy] = np.where(random.random(places) < faithful, cast[original], fresh)
        self.lfs = list(cast)
        self.frame = pd.concat(self.places[rows].assign(lf=lf) for lf, rows in cast.items())
        self.votes = Votes.from_pandas(self.frame)

    def labels(self, model):
        return model.label(self.votes).to_pandas().merge(self.places)

    def f1(self, model):
        accepted = self.labels(model).query("accepted")
        return 2 * accepted["true"].sum() / (len(accepted) + self.places["true"].sum())


@pytest.fixture(scope="session")
def planted():
    return Planted


@pytest.fixture(scope="session")
def votes_of():
    """Makes votes on one document from (lf, start, end, cui) and any further columns."""

    def make(*rows, skipped=None):
        usual = {"doc_id": "d", "veto": False, "score": 1.0, "fragments": None, "link": None}
        records = [
            usual | dict(zip(("lf", "start", "end", "cui"), row, strict=False)) | dict(*row[4:])
            for row in rows
        ]
        return Votes.from_pandas(pd.DataFrame(records).astype({"link": float}), skipped)

    return make
