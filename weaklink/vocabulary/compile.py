"""Turn the tables that the readers give into the files of a compiled vocabulary."""

from collections.abc import Collection
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from weaklink.files.store import write_arrays, write_json
from weaklink.matching.phrases import PhraseIndex, phrase_keys
from weaklink.text.folding import fold, spell
from weaklink.text.tokens import MASK, tokenize_all
from weaklink.vocabulary.index_files import write_mappable
from weaklink.vocabulary.semantic_types import SEMANTIC_TYPES
from weaklink.vocabulary.terminology import Terminology

_NAMES_AT_ONCE = 100_000


def compile_terminology(
    terminology: Terminology, tuis: Collection[str] | None, folder: Path
) -> None:
    """Write the concepts, the names that pass the type filter, and the other names."""
    names = terminology.names
    selected = names.filter(names["selected"])
    _write_lexicon(selected, folder / "selected")
    _write_lexicon(names.filter(pc.invert(names["selected"])), folder / "others")
    write_mappable(folder / "concepts.arrow", concepts := _concepts(terminology))
    write_mappable(folder / "merged.arrow", terminology.merged.sort_by("old"))
    sources = pc.value_counts(selected["source"].cast(pa.string())).to_pylist()
    sources.sort(key=lambda row: (-row["counts"], row["values"]))
    summary = {
        "concepts": pc.count_distinct(selected["cui"].cast(pa.string())).as_py(),
        "selected_types": sorted(tuis or ()),
        "unwanted_types": _unwanted_types(concepts.filter(concepts["selected"]), tuis or ()),
        "sources": {row["values"]: row["counts"] for row in sources},
    }
    write_json(folder / "summary.json", "vocabulary", summary)


def _unwanted_types(kept: pa.Table, tuis: Collection[str]) -> list[str]:
    groups = {SEMANTIC_TYPES[tui].group for tui in tuis}
    left_out = {t.tui for t in SEMANTIC_TYPES.values() if t.group in groups and t.tui not in tuis}
    counts = pc.value_counts(pc.list_flatten(kept["types"])).to_pylist()
    return sorted(left_out & {row["values"] for row in counts if row["counts"] < len(kept) / 10})


def _concepts(terminology: Terminology) -> pa.Table:
    """Return a row a concept, ordered by CUI: its name, types, parents and children."""
    names = terminology.names
    cuis = names["cui"].cast(pa.string())
    distinct = pc.unique(cuis).sort()
    concept = pc.index_in(cuis, distinct).to_numpy()
    ranked = np.lexsort((~names["preferred"].to_numpy(), concept))
    best = ranked[np.searchsorted(concept[ranked], np.arange(len(distinct)))]
    links = terminology.parents
    return pa.table(
        {
            "cui": distinct,
            "name": names["name"].take(best),
            "selected": names["selected"].take(best),
            "name_count": np.bincount(concept),
            "types": _lists(distinct, terminology.types["cui"], terminology.types["tui"]),
            "parents": _lists(distinct, links["cui"], links["parent"]),
            "children": _lists(distinct, links["parent"], links["cui"]),
        }
    )


def _lists(cuis: pa.Array, owners: pa.ChunkedArray, values: pa.ChunkedArray) -> pa.Array:
    owner = pc.index_in(owners.cast(pa.string()), cuis).fill_null(len(cuis)).to_numpy()
    order = np.argsort(owner, kind="stable")
    bounds = np.searchsorted(owner[order], np.arange(len(cuis) + 1)).astype(np.int32)
    return pa.ListArray.from_arrays(bounds, values.cast(pa.string()).take(order).combine_chunks())


def _write_lexicon(names: pa.Table, folder: Path) -> None:
    words, word_hashes, positions, bounds, keys = _tokenize_names(names["name"])
    order = np.argsort(keys, kind="stable")
    order = order[keys[order] != 0]  # a name without tokens can never match
    _, firsts = np.unique(keys[order], return_index=True)
    tokens = pa.LargeListArray.from_arrays(bounds, positions).take(order[firsts])
    term_words, term_bounds = tokens.values.to_numpy(), tokens.offsets.to_numpy()
    arrays = {
        **PhraseIndex.build(word_hashes[term_words], term_bounds).arrays,
        "term_words": term_words,
        "term_bounds": term_bounds,
        "term_names": np.append(firsts, len(order)),
    }
    write_arrays(folder, arrays)
    columns = {
        "cui": names["cui"].cast(pa.string()),
        "text": names["name"].cast(pa.large_string()),
        "source": names["source"].cast(pa.string()),
        "preferred": names["preferred"],
    }
    write_mappable(folder / "names.arrow", pa.table(columns).take(order))
    write_mappable(folder / "words.arrow", pa.table({"word": pa.array(words, pa.large_string())}))


def _tokenize_names(
    names: pa.ChunkedArray,
) -> tuple[list[str], np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Return the distinct words, their hashes, and each name's words, bounds and phrase key."""
    words: list[str] = []
    numbers: dict[int, int] = {}
    positions, keys = [np.empty(0, np.int32)], [np.empty(0, np.uint64)]
    lengths = [np.zeros(1, np.int64)]
    for offset in range(0, len(names), _NAMES_AT_ONCE):
        text, tokens, bounds = tokenize_all(names[offset : offset + _NAMES_AT_ONCE].to_pylist())
        distinct, firsts, inverse = np.unique(tokens.hashes, True, True)
        starts, ends, kinds = (column[firsts].tolist() for column in tokens[:3])
        for token, start, end, kind in zip(distinct.tolist(), starts, ends, kinds, strict=True):
            if numbers.setdefault(token, len(words)) == len(words):
                words.append("" if kind == MASK else spell(fold(text[start:end])))
        positions.append(np.array([numbers[t] for t in distinct.tolist()], np.int32)[inverse])
        lengths.append(np.diff(bounds))
        keys.append(phrase_keys(tokens.hashes, bounds, True, np.zeros(1, np.uint8)))
    hashes = np.fromiter(numbers, np.uint64, len(numbers))
    all_bounds = np.cumsum(np.concatenate(lengths))
    return words, hashes, np.concatenate(positions), all_bounds, np.concatenate(keys)
