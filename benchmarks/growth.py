"""Measure how weaklink's time and memory grow, at one and at ten times a size.

    python -m benchmarks.growth [ROW ...]

The rows are the public methods of `Growth`. `docs/performance.md` describes the method.
"""

import json
import shutil
from collections.abc import Iterator
from pathlib import Path

import weaklink
from benchmarks import inputs, ours
from benchmarks.measuring import Rows, Usage, run_rows
from benchmarks.synthetic_umls import write_meta
from benchmarks.synthetic_votes import write_inputs
from weaklink.vocabulary.semantic_types import DEFAULT_TYPES

_HEADER = ["Work", "Size", "CPU seconds", "Wall seconds", "Peak GB"]
_TYPES = ",".join(DEFAULT_TYPES)
_WORDS_FOR_TWO = 300_000  # a batch for each of two workers


class Growth:
    """Each public method measures some rows of the table, with the types that `init` chooses."""

    def __init__(self, words: int, scratch: Path) -> None:
        self._words, self._scratch = words, scratch

    def vocabulary(self) -> Rows:
        """Compile a synthetic UMLS, build the default LFs' indexes, and let workers share them."""
        for rows in (1_000_000, 10_000_000):
            if not (meta := inputs.KEPT / "inputs" / f"meta-{rows}").exists():
                write_meta(self._scratch / "meta", rows)
                shutil.move(self._scratch / "meta", meta)
            note, cache, size = inputs.one_note(8000), self._scratch / "cache", f"{rows:,} rows"
            project = ours.Project(
                self._scratch / f"{rows}", [note], meta, types=_TYPES, cache=cache
            )
            usage = ours.drive("compile_vocabulary", meta, _TYPES, environment=project.environment)
            yield _row("Compiling, with both indexes", size, usage)
            yield _row("The first `apply`", size, project.command("apply"))
            project.command("fit-label-model")
            yield _row("`predict`, a short note", size, project.predict("label-model", note))
            usage = project.drive("worker_memory", inputs.new_text("mixed", _WORDS_FOR_TWO))
            index = sum(file.stat().st_size for file in cache.rglob("*") if file.is_file())
            work = f"A worker's unshared memory, beside {index / 1e9:.2f} GB of indexes"
            yield _row(work, size, usage._replace(peak=usage.result["unshared"]))
            shutil.rmtree(cache)

    def corpus(self) -> Rows:
        """Go from notes to labels with no cached vote, and then add 1% more notes."""
        for words, project in self._projects():
            size = f"{words:,} words"
            yield _row("`apply`", size, project.command("apply"))
            yield _row("`fit-label-model`, after it", size, project.command("fit-label-model"))
            with (project.folder / "notes.jsonl").open("a") as notes:
                for text in inputs.texts_of(inputs.training()):
                    if (words := words - 100 * len(text.split())) > 0:
                        notes.write(json.dumps({"id": f"added-later-{words:020}", "text": text}))
                        notes.write("\n")
            yield _row("`apply`, with 1% more", size, project.command("apply"))

    def predicting(self) -> Rows:
        """Predict with the label model, on one core and on two."""
        project = self._fitted()
        for words, workers in ((self._words // 10, 1), (self._words, 1), (self._words, 2)):
            texts = inputs.new_text("mixed", words)
            usage = project.predict("label-model", texts, "--workers", workers)
            yield _row(f"`predict --workers {workers}`", f"{words:,} words", usage)

    def long_note(self) -> Rows:
        """Predict with the label model on one very long note."""
        project = self._fitted()
        for characters in (500_000, 5_000_000):
            usage = project.predict("label-model", inputs.one_note(characters))
            yield _row("`predict`, one note", f"{characters:,} characters", usage)

    def votes(self) -> Rows:
        """Fit, report and train the costliest end model in a synthetic project of many votes."""
        for votes, cuis in ((1_000_000, 10_000), (10_000_000, 100_000)):
            write_inputs(folder := self._scratch / f"votes-{votes}", votes, cuis)
            project = ours.Project(
                folder,
                [folder / "notes.jsonl"],
                folder / "vocabulary.csv",
                cache=folder / "cache",
                labeling_functions=[],
                end_models={"linker": {"epochs": 1}},
            )
            project.command("apply", "--workers", 2)
            fitting = project.command("fit-label-model")
            runs = weaklink.Fit(weaklink.Project(folder)).record["lfs"].values()
            size = f"{sum(run['votes'] for run in runs):,} votes, {cuis:,} CUIs"
            yield _row("`fit-label-model`", size, fitting)
            yield _row("`report`", size, project.command("report"))
            yield _row("`train linker`, one epoch", size, project.command("train", "linker"))

    def _fitted(self) -> ours.Project:
        project = ours.Project(
            inputs.KEPT / "weaklink" / "growth", [inputs.training()], types=_TYPES
        )
        project.command("fit-label-model")
        project.predict("label-model", inputs.one_note(8000))
        return project

    def _projects(self) -> Iterator[tuple[int, ours.Project]]:
        self._fitted()  # builds any index that is missing
        for words in (self._words // 10, self._words):
            notes = self._scratch / f"corpus-{words}" / "notes.jsonl"
            project = ours.Project(notes.parent, [notes], types=_TYPES)
            shutil.copy(inputs.new_text("mixed", words), notes)
            yield words, project


def _row(work: str, size: str, usage: Usage) -> list[str]:
    return [work, size, f"{usage.cpu:.1f}", f"{usage.wall:.1f}", usage.gigabytes]


if __name__ == "__main__":
    run_rows(Growth, _HEADER, 3_000_000, "the larger corpus")
