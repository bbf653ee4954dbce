"""The project's vocabulary as a cTAKES dictionary, with a pipeline that looks it up."""

import re
import shutil
from functools import partial
from pathlib import Path

from labeling_functions.lexical.senses import SenseFinder
from weaklink import Vocabulary, built_once, cache_folder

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
        self._vocabulary, self._is_acronym = vocabulary, SenseFinder(vocabulary).is_acronym

    def export(self) -> Path:
        """Return a piper file that runs on the vocabulary, from within its own folder."""
        folder = cache_folder() / "ctakes" / f"dictionary-{_LAYOUT}-{self._vocabulary.digest}"
        return built_once(folder, partial(_write, self._vocabulary)) / "pipeline.piper"

    def restore(self, written: str, text: str) -> str | None:
        """Return the CUI that was exported in this way, or None if `text` only looks like it.

        cTAKES ignores case, so it takes "as" and "mg" for a vocabulary's "AS" and "MG".
        """
        cui = written
        if written.startswith(_ROW):
            cui = self._vocabulary.concepts["cui"][int(written.removeprefix(_ROW))].as_py()
        if text[1:] != text[1:].lower():
            return cui
        names = [name for name in self._vocabulary.lexicon.lookup(text) if name.cui == cui]
        return None if names and all(n.text != text and self._is_acronym(n) for n in names) else cui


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
