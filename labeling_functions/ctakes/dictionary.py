"""The project's vocabulary as a cTAKES dictionary, with a pipeline that looks it up."""

import re
import shutil
from functools import partial
from pathlib import Path

from labeling_functions.lexical.senses import sense_finder
from weaklink import Vocabulary, built_once, cache_folder, hash_words, words_of

_LAYOUT = 1  # raise it when these files change
_PIPELINE = """\
add SimpleSegmentAnnotator
add SentenceDetector
add TokenizerAnnotatorPTB
add ContextDependentTokenizerAnnotator
addDescription POSTagger
add DefaultJCasTermAnnotator LookupXml=lookup.xml minimumSpan=2
add ContextAnnotator
"""
#: cTAKES stores an id as a number and one of a few prefixes. Any other goes by its row number.
_STORABLE = re.compile(r"[A-Za-z]{1,8}[:_]?[0-9]{1,9}")
_ROW = "ROW."
_NO_TYPE = "T000"


class Dictionary:
    """The way from a vocabulary to cTAKES, and back from what cTAKES then finds."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary

    def export(self) -> Path:
        """Return a piper file that runs on the vocabulary, from within its own folder."""
        folder = cache_folder() / "ctakes" / f"dictionary-{_LAYOUT}-{self._vocabulary.digest}"
        return built_once(folder, partial(_write, self._vocabulary)) / "pipeline.piper"

    def restore(self, written: str, text: str) -> tuple[str, float]:
        """Return the CUI that was exported in this way, and how likely `text` is to mean it.

        cTAKES ranks no senses and ignores case, so it takes "mg" for a vocabulary's "MG".
        """
        cui = written
        if written.startswith(_ROW):
            cui = self._vocabulary.concepts["cui"][int(written.removeprefix(_ROW))].as_py()
        terms = self._vocabulary.lexicon.exact.get(hash_words(words_of(text)))
        senses = sense_finder(self._vocabulary).exact(terms[0], text) if terms else ((cui, 1.0),)
        return cui, dict(senses).get(cui, 0.0)


def _write(vocabulary: Vocabulary, folder: Path) -> None:
    concepts = vocabulary.concepts.select(["cui", "types", "selected"]).to_pydict().values()
    starts = {
        cui: f"{cui if _STORABLE.fullmatch(cui) else f'{_ROW}{row:07}'}|{min(types or [_NO_TYPE])}"
        for row, (cui, types, selected) in enumerate(zip(*concepts, strict=True))
        if selected
    }
    with (folder / "concepts.bsv").open("w", encoding="utf-8") as file:
        file.writelines(f"{start}|concept\n" for start in starts.values())
    with (folder / "terms.bsv").open("w", encoding="utf-8") as file:
        for batch in vocabulary.lexicon.table.select(["cui", "text"]).to_batches(100_000):
            names = zip(*batch.to_pydict().values(), strict=True)
            rows = (f"{starts[cui]}|{_as_term(text)}\n" for cui, text in names)
            file.writelines(dict.fromkeys(rows))
    shutil.copy(Path(__file__).with_name("lookup.xml"), folder)
    (folder / "pipeline.piper").write_text(_PIPELINE, encoding="utf-8")


def _as_term(name: str) -> str:
    return " ".join(name.lower().replace("|", " ").split())
