"""Time weaklink beside its peers: on one core each, with the same text and vocabulary.

    python -m benchmarks.speed [ROW ...] [--words N]

The rows are the public methods of `SideBySide`. `docs/performance.md` describes the method.
"""

from functools import cached_property
from pathlib import Path

from benchmarks import inputs, ours
from benchmarks.drivers.timing import THRESHOLDS
from benchmarks.measuring import Rows, Usage, run_rows
from benchmarks.peers import MedCAT, MMLite, Peer, QuickUMLS, SimStringRust

_HEADER = ["Work", "Peer", "weaklink", "The peer", "Ratio", "Target", "Peak GB: ours, its"]
_KINDS = ("abstracts", "notes")
_QUERIES = 5_000
_QUICKUMLS_SHARE = 10  # it is so slow that its row has this much less text
_STARTS = 5


class SideBySide:
    """Each public method measures some rows of the table."""

    def __init__(self, words: int, scratch: Path) -> None:
        self._words, self._scratch = words, scratch
        self._peer_runs: dict[tuple[str, Path], Usage] = {}

    @cached_property
    def _project(self) -> ours.Project:
        """The default LFs. What is fitted is kept between runs; predicting caches no vote."""
        return ours.Project(inputs.KEPT / "weaklink" / "project", [inputs.training()])

    def queries(self) -> Rows:
        """Time SimString's queries, whose results must be identical."""
        kinds, peer = ("windows", "misspelled"), SimStringRust()
        files = (inputs.names(), *(inputs.queries(kind, _QUERIES) for kind in kinds))
        own, other = ours.drive("search", *files), peer.drive("search", *files)
        cases = ((kind, threshold) for kind in kinds for threshold in THRESHOLDS)
        for (kind, threshold), *runs in zip(
            cases, own.result["runs"], other.result["runs"], strict=True
        ):
            if runs[0]["results"] != runs[1]["results"]:
                raise SystemExit(f"The results differ for {kind} at {threshold}: {runs}")
            work, seconds = f"SimString, {kind}, cosine {threshold}", [r["seconds"] for r in runs]
            target = 20 if threshold == 0.7 else 5
            yield _row(work, peer.name, seconds, target, (own, other), (_QUERIES, "queries"))

    def exact_match(self) -> Rows:
        """Time `lf:exact_match`."""
        yield from self._over_text(self._project, "lf:exact_match", MedCAT(), 25, self._words)

    def simstring(self) -> Rows:
        """Time `lf:simstring` on every run of words, with QuickUMLS's measure and threshold."""
        lfs = {"simstring": {"measure": "jaccard", "threshold": 0.7, "misspelled_only": False}}
        project = ours.Project(self._scratch, [inputs.training()], labeling_functions=lfs)
        words = self._words // _QUICKUMLS_SHARE
        yield from self._over_text(project, "lf:simstring", QuickUMLS(), 15, words)

    def label_model(self) -> Rows:
        """Time all default LFs and the label model."""
        self._project.command("fit-label-model")
        yield from self._over_text(self._project, "label-model", MedCAT(), 2, self._words)

    def end_models(self) -> Rows:
        """Time the end models, which are trained first unless they are up to date."""
        for model in ("linker", "mlp", "cnn"):
            self._project.command("train", model)
            yield from self._over_text(self._project, model, MedCAT(), 2, self._words)

    def compiling(self) -> Rows:
        """Time compiling the vocabulary with both indexes, from process start."""
        self._project.predict("lf:simstring", inputs.one_note(8000))  # numba compiles only once
        empty, peer = {"WEAKLINK_CACHE": str(self._scratch / "cache")}, QuickUMLS()
        both = ours.drive("compile_vocabulary", inputs.rrf(), environment=empty), peer.rebuild()
        yield _row("Compiling the vocabulary", peer.name, [u.cpu for u in both], 5, both)

    def first_note(self) -> Rows:
        """Time the command lines from process start to one note's result: the best of a few."""
        note, peer = self._scratch / "note.txt", MMLite()
        note.write_text(inputs.texts_of(inputs.one_note(8000))[0], encoding="utf-8")
        options = ("annotate", "--input", note, "--indexdir", peer.index)
        runs = [
            (self._project.predict("lf:exact_match", note), peer.run("mmlite", *options))
            for _ in range(_STARTS)
        ]
        both = [min(own) for own in zip(*runs, strict=True)]
        yield _row("Start to first note", peer.name, [usage.cpu for usage in both], 1, both)

    def fitting(self) -> Rows:
        """Time fitting on 100,000 rows of 5 LFs and 300 CUIs, imports aside."""
        both = [ours.fit_on_synthetic_votes(name, 100_000, 300) for name in ("weaklink", "snorkel")]
        seconds = [usage.result["seconds"] for usage in both]
        yield _row("Fitting the label model", "Snorkel", seconds, 20, both)

    def _over_text(
        self, project: ours.Project, model: str, peer: Peer, target: int, words: int
    ) -> Rows:
        """Time a model in Python once loaded, and as a whole command that writes its output."""
        project.predict(model, inputs.one_note(8000))  # builds any index that is missing
        for kind in _KINDS:
            texts = inputs.new_text(kind, words)
            if (peer.name, texts) not in self._peer_runs:
                self._peer_runs[peer.name, texts] = peer.drive("annotate", peer.index, texts)
            other = self._peer_runs[peer.name, texts]

            both = (project.drive("annotate", model, texts), other)
            seconds = [usage.result["seconds"] for usage in both]
            done = (inputs.count_words(texts, skip=1), "words")
            yield _row(f"`{model}`, {kind}, Python", peer.name, seconds, target, both, done)

            both = (project.predict(model, texts), other)
            seconds, done = [usage.cpu for usage in both], (inputs.count_words(texts), "words")
            yield _row(f"`{model}`, {kind}, command", peer.name, seconds, target, both, done)


def _row(
    work: str,
    peer: str,
    seconds: list[float],
    target: int,
    usages: list[Usage] | tuple[Usage, Usage],
    done: tuple[int, str] | None = None,
) -> list[str]:
    """Lay out our figure and the peer's: as rates if `done` says how much work it was."""
    shown = [f"{done[0] / s:,.0f} {done[1]}/s" if done else f"{s:.2f} s" for s in seconds]
    ratio = seconds[1] / seconds[0]
    verdict = f"{target}x" if ratio >= target else f"{target}x, **missed**"
    return [work, peer, *shown, f"{ratio:.1f}x", verdict, ", ".join(u.gigabytes for u in usages)]


if __name__ == "__main__":
    run_rows(SideBySide, _HEADER, 1_000_000, "each kind of text")
