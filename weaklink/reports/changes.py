"""What has changed since the previous fit."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from weaklink.errors import InputError
from weaklink.files.store import read_json, read_table_pieces, write_json
from weaklink.plurals import counted
from weaklink.project.fit import PREVIOUS_LABELS, PREVIOUS_RECORD, Fit
from weaklink.reports.commonest import Commonest
from weaklink.reports.labeled import worded

KEYS = ["change", "wording", "cui"]
_IDENTITY = ["doc_id", "start", "end", "fragments", "cui"]
_REMEMBERED_FITS = 20


class Changes(NamedTuple):
    """How the accepted labels differ, in the documents that both fits had."""

    summary: dict[str, Any] | None  # the `causes`, and how many labels were `gained` and `lost`
    labels: Commonest


def find_changes(fit: Fit) -> Changes:
    """Compare a fit with the one before it, holding eight bytes for each label."""
    labels = Commonest(KEYS)
    if not (fit.folder / PREVIOUS_RECORD).exists():
        return Changes(None, labels)
    then, paths = _previous(fit), [fit.labels_path, fit.folder / PREVIOUS_LABELS]
    shared = None
    if then["corpus"] != fit.record["corpus"]:
        pieces = read_table_pieces(paths[1], "labels")
        earlier = {doc_id for piece in pieces for doc_id in piece["doc_id"].unique().to_pylist()}
        shared = pa.array(earlier & fit.project.corpus.entries.keys(), pa.string())
    summary: dict[str, Any] = {"causes": list(_causes(then, fit.record))}
    for change, (own, other) in {"gained": paths, "lost": paths[::-1]}.items():
        hashes = [np.zeros(1, np.uint64), *map(_hashes, _accepted(other, shared))]
        known, summary[change] = np.sort(np.concatenate(hashes)), 0
        for piece in _accepted(own, shared):
            wanted = _hashes(piece)
            new = known[np.searchsorted(known, wanted, "right") - 1] != wanted
            summary[change] += int(new.sum())
            labels.add(worded(piece.filter(new)).assign(change=change))
    return Changes(summary, labels)


def _previous(fit: Fit) -> dict[str, Any]:
    return read_json(fit.folder / PREVIOUS_RECORD, "fit")


def _accepted(path: Path, doc_ids: pa.Array | None) -> Iterator[pa.Table]:
    for piece in read_table_pieces(path, "labels"):
        kept = piece.filter(piece["accepted"])
        yield kept if doc_ids is None else kept.filter(pc.is_in(kept["doc_id"], doc_ids))


def _hashes(labels: pa.Table) -> np.ndarray:
    frame = labels.select(_IDENTITY).to_pandas(strings_to_categorical=True)
    return pd.util.hash_pandas_object(frame, index=False).to_numpy()


def _causes(then: Mapping[str, Any], now: Mapping[str, Any]) -> Iterator[str]:
    before, after = then["identities"], now["identities"]
    for name in before | after:
        if before.get(name) != after.get(name):
            verb = "added" if name not in before else "changed" if name in after else "removed"
            yield f"{verb} {name}"
    for lf in sorted(then["lfs"].keys() & now["lfs"].keys()):
        read = [sorted(record["lfs"][lf]["files"].values()) for record in (then, now)]
        if read[0] != read[1]:  # a file's name may be a document's id
            yield f"changed a file that LF `{lf}` reads"
    if then["corpus"] != now["corpus"]:
        size = counted(now["documents"], "document")
        yield f"changed the corpus, from {then['documents']:,} to {size}"


def earlier_scores(fit: Fit, gold: str, scores: Mapping[str, float]) -> dict[str, float] | None:
    """Remember this fit's scores on the gold with this hash, and recall the previous fit's."""
    path, held = fit.project.output / "report-scores.json", {}
    with suppress(InputError):
        held = read_json(path, "report-scores")["fits"]
    held.pop(key := f"{fit.record['key']} {gold}", None)
    latest = [*held.items(), (key, dict(scores))][-_REMEMBERED_FITS:]
    write_json(path, "report-scores", {"fits": dict(latest)})
    was_refitted = (fit.folder / PREVIOUS_RECORD).exists()
    return held.get(f"{_previous(fit)['key']} {gold}") if was_refitted else None
