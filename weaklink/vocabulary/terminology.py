"""Vocabulary files merged by id and filtered, as plain tables."""

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from weaklink.errors import ConfigError
from weaklink.vocabulary.options import VocabularyOptions
from weaklink.vocabulary.readers import read_contents
from weaklink.vocabulary.readers.contents import Contents, NameFilter, listing
from weaklink.vocabulary.readers.table import read_id_list
from weaklink.vocabulary.semantic_types import SEMANTIC_TYPES

logger = logging.getLogger(__name__)

_ROWS_AT_ONCE = 1_000_000
_CUI = r"^(C\d{7}|CN\d+)$"  # the UMLS's, or MedGen's own


class Terminology(NamedTuple):
    """Tables without duplicate rows, in the order of their files.

    Attributes
    ----------
    names
        `cui`, `name`, `source`, `preferred`, and `selected`: whether the concept passes the
        filters on types and CUIs.
    types
        `cui` and `tui`, for the concepts that have names.
    parents
        `cui` and `parent`, between concepts that have names.
    merged
        `old` and `new`: each retired id, and the id that stands for it today.
    """

    names: pa.Table
    types: pa.Table
    parents: pa.Table
    merged: pa.Table


def read_terminology(paths: Sequence[Path], options: VocabularyOptions) -> Terminology:
    """Read vocabulary files of any format, merge them by id, and filter them."""
    if not paths:
        raise ConfigError("There is no vocabulary. List its files under `vocabulary: paths:`.")
    keep = NameFilter(options)
    files = list(read_contents([Path(path) for path in paths], keep))
    keep.check(sum(len(file.names) for file in files))

    merged = _resolve(pa.concat_tables([*map(_retirements, files), *_adoptions(files)]))
    untyped = np.repeat([not file.types for file in files], [len(file.names) for file in files])
    names = pa.concat_tables(file.names for file in files)
    types = pa.concat_tables(file.types for file in files)
    parents = pa.concat_tables(file.parents for file in files)
    del files
    names = _current(names, merged, "cui")
    cuis, concept = _encode(names["cui"])
    types, _ = _links(_current(types, merged, "cui"), cuis, pc.unique(types["tui"]))
    parents, (child, parent) = _links(_current(parents, merged, "cui", "parent"), cuis, cuis)

    selected = _select_types(options, cuis, types, concept[untyped])
    if options.cuis is not None:
        selected = _select_cuis(options, cuis, merged, selected)
    names = names.append_column("selected", pa.array(selected[concept]))
    return Terminology(_distinct(names, concept), types, parents.filter(child != parent), merged)


def _retirements(file: Contents) -> pa.Table:
    """Return a file's merges, less those of ids that it still uses itself."""
    in_use = file.names["cui"].filter(pc.is_in(file.names["cui"], file.merged["old"]))
    return file.merged.filter(pc.invert(pc.is_in(file.merged["old"], in_use)))


def _adoptions(files: list[Contents]) -> Iterator[pa.Table]:
    """Merge each stand-in id into the CUI that has its label as a name in another file.

    Otherwise the two would compete for every mention. Preferred names come first.
    """
    for file in files:
        if not file.stand_ins or len(files) == 1:
            continue
        is_label = pc.and_(
            pc.is_in(file.names["cui"], pa.array(file.stand_ins)), file.names["preferred"]
        )
        labels = file.names.filter(is_label)
        wanted = pc.utf8_lower(labels["name"])
        others = pa.concat_tables(other.names for other in files if other is not file)
        same = others.filter(pc.is_in(pc.utf8_lower(others["name"]), wanted))
        same = same.filter(pc.match_substring_regex(same["cui"], _CUI))
        same = same.sort_by([("preferred", "descending"), ("cui", "ascending")])
        cuis = same["cui"].take(pc.index_in(wanted, pc.utf8_lower(same["name"])))
        yield pa.table({"old": labels["cui"], "new": cuis}).drop_null()


def _resolve(merged: pa.Table) -> pa.Table:
    """Follow each old id to the end of its chain. The first merge listed wins; a cycle has none."""
    ids, codes = _encode(pa.chunked_array(merged["old"].chunks + merged["new"].chunks, pa.string()))
    old, first = np.unique(codes[: len(merged)], return_index=True)
    target = np.arange(len(ids))
    target[old] = codes[len(merged) + first]
    for _ in range(len(ids).bit_length()):  # each pass doubles the steps taken
        target = target[target]
    old = old[~np.isin(target[old], old)]
    return pa.table({"old": ids.take(old), "new": ids.take(target[old])})


def _current(table: pa.Table, merged: pa.Table, *columns: str) -> pa.Table:
    """Replace the retired ids in some columns."""
    for column in columns:
        row = pc.index_in(table[column], merged["old"])
        if row.null_count < len(row):
            ids = pc.coalesce(merged["new"].take(row), table[column])
            table = table.set_column(table.column_names.index(column), column, ids)
    return table


def _encode(column: pa.ChunkedArray) -> tuple[pa.Array, np.ndarray]:
    """Return a column's distinct values, and each row's position among them."""
    encoded = column.dictionary_encode().combine_chunks()
    return encoded.dictionary, encoded.indices.to_numpy()


def _links(table: pa.Table, *known: pa.Array) -> tuple[pa.Table, np.ndarray]:
    """Keep one of each pair whose two ends are known. Also return the ends' positions."""
    pairs = zip(table.columns, known, strict=True)
    ends = np.array(
        [pc.index_in(end, ids).fill_null(-1).to_numpy() for end, ids in pairs], np.int64
    )
    _, rows = np.unique(ends[0] << 32 | ends[1], return_index=True)
    rows = np.sort(rows[(ends[:, rows] >= 0).all(axis=0)])
    return table.take(rows), ends[:, rows]


def _select_types(
    options: VocabularyOptions, cuis: pa.Array, types: pa.Table, in_untyped_file: np.ndarray
) -> np.ndarray:
    """Say which concepts have a wanted type, or have no type and come from a file with none."""
    if options.tuis is None:
        return np.ones(len(cuis), bool)
    owner = pc.index_in(types["cui"], cuis).to_numpy()
    selected = np.zeros(len(cuis), bool)
    selected[in_untyped_file] = True
    selected[owner] = False
    selected[owner[pc.is_in(types["tui"], pa.array(sorted(options.tuis))).to_numpy()]] = True
    if not selected.any():
        present = pc.unique(types["tui"]).to_pylist()
        named = (f"{t} ({SEMANTIC_TYPES[t].name})" if t in SEMANTIC_TYPES else t for t in present)
        raise ConfigError(
            f"`types: {', '.join(options.types)}` leaves no concepts. The files have "
            f"{listing(named) or 'no type for any concept'}. Choose among those, or use `all`."
        )
    return selected


def _select_cuis(
    options: VocabularyOptions, cuis: pa.Array, merged: pa.Table, selected: np.ndarray
) -> np.ndarray:
    """Narrow the selected concepts to those that the user lists."""
    own = options.cuis
    ids = read_id_list(own, options.encoding) if isinstance(own, Path) else own
    listed = pc.unique(_current(pa.table({"id": pa.array(ids, pa.string())}), merged, "id")["id"])
    known = pc.index_in(listed, cuis).drop_null().to_numpy()
    if not len(known):
        examples = ", ".join(cuis[:3].to_pylist())
        raise ConfigError(f"`cuis` leaves no concepts. The files have ids such as {examples}.")
    kept = known[selected[known]]
    if not len(kept):
        raise ConfigError("`types` leaves none of the concepts in `cuis`. Set `types: all`.")
    if len(kept) < len(listed):
        message = "Of the %d ids in `cuis`, the vocabulary lacks %d and `types` leaves out %d."
        logger.warning(message, len(listed), len(listed) - len(known), len(known) - len(kept))
    return np.isin(np.arange(len(cuis)), kept)


def _distinct(names: pa.Table, concept: np.ndarray) -> pa.Table:
    """Keep one row for each concept, name and source: a preferred one, if there is any.

    The concepts are taken a share at a time, so that the hash tables stay small.
    """
    shares = -(-len(names) // _ROWS_AT_ONCE)
    share_of = concept.astype(np.int64) * shares // (concept.max() + 1)
    kept = np.zeros(len(names), bool)
    for share in range(shares):
        (rows,) = (mask := share_of == share).nonzero()
        some = names.select(["name", "source", "preferred"]).filter(mask)
        (texts, text), (sources, source) = _encode(some["name"]), _encode(some["source"])
        keys = (concept[rows].astype(np.int64) * len(texts) + text) * len(sources) + source
        order = np.argsort(keys * 2 + ~some["preferred"].to_numpy(), kind="stable")
        kept[rows[order[np.diff(keys[order], prepend=-1) != 0]]] = True
    return names if kept.all() else names.filter(kept)
