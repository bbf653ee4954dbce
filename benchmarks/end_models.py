"""Compare end models with the label model that taught them, and time them.

python benchmarks/end_models.py compare configs/bc5cdr-disease.yaml logreg mlp cnn linker
python benchmarks/end_models.py wordings ANNOTATED_FILE VOCABULARY.csv
"""

import json
import time
from collections import Counter
from itertools import islice
from pathlib import Path

import typer

import weaklink
from weaklink import Mention, Project
from weaklink.cli.tables import print_table
from weaklink.end_models.classifier import SentenceClassifier
from weaklink.evaluation.semantic_types import is_tui
from weaklink.files.tables import write_sheet

app = typer.Typer()


def with_unlabeled(project: Project, path: Path, count: int) -> Project:
    """Add evenly spaced documents of a file to the corpus, in an output folder of its own."""
    output = project.output.with_name(f"{project.output.name}-with-{count}")
    if not (sample := output.with_suffix(".jsonl")).exists():
        step = max(1, sum(1 for _ in weaklink.read_corpus([path])) // count)
        docs = islice(weaklink.read_corpus([path]), 0, step * count, step)
        sample.parent.mkdir(parents=True, exist_ok=True)
        sample.write_text("".join(json.dumps({"id": d.id, "text": d.text}) + "\n" for d in docs))
    paths = [*map(str, project.config.corpus.paths), str(sample)]
    return Project(project.path, overrides={"corpus.paths": paths, "output": str(output)})


def predictions(project: Project, model: str, *, rejected: bool = False) -> list[Mention]:
    """Return a model's mentions in the evaluation text, leaving them in the output folder too."""
    path = project.output / "predictions" / f"{model}{'-all' * rejected}.jsonl"
    weaklink.predict(project.config.evaluation.gold, model, path, project, rejected=rejected)
    return list(weaklink.read_mentions(path))


def words_a_second(project: Project, model: str) -> int:
    """Time a freshly loaded model on text that it has not seen, after ten documents to warm up."""
    loaded = weaklink.load_model(project.model_folder(model), project.vocabulary)
    docs = list(weaklink.read_corpus(project.config.evaluation.gold))
    loaded.predict(docs[:10])
    start = time.process_time()
    loaded.predict(docs[10:])
    return round(sum(len(doc.text.split()) for doc in docs[10:]) / (time.process_time() - start))


@app.command()
def compare(
    config: Path, models: list[str], unlabeled: Path | None = None, count: int = 5000
) -> None:
    """Train each model and score it. `new` counts mentions whose span and CUI no LF proposed."""
    project = with_unlabeled(Project(config), unlabeled, count) if unlabeled else Project(config)
    gold = project.config.evaluation.gold
    weaklink.fit_label_model(project)
    taught = predictions(project, "label-model")
    proposed = {m[:3] for m in (*taught, *predictions(project, "label-model", rejected=True))}
    scores = weaklink.evaluate(gold, taught, project)
    rows = [["label-model", scores.strict.f1, scores.document.f1, *[None] * 6]]
    for name in models:
        start = time.process_time()
        model = weaklink.train(name, project)
        seconds = round(time.process_time() - start)
        found = predictions(project, name)
        scores = weaklink.evaluate(gold, found, project)
        if isinstance(model, SentenceClassifier):
            covered = (
                weaklink.evaluate(gold, m, project, cuis=model.cuis) for m in (found, taught)
            )
            figures = [None, scores.document.f1, *(own.document.f1 for own in covered), None, None]
        else:
            new = weaklink.evaluate(
                gold, [m for m in found if m[:3] not in proposed], project
            ).strict
            figures = [scores.strict.f1, scores.document.f1, None, None, new.tp, new.fp]
        rows.append([name, *figures, seconds, words_a_second(project, name)])
    header = ["model", "mention F1", "document F1", "on its CUIs", "teacher's there"]
    print_table([*header, "new, right", "new, wrong", "CPU s to train", "words/s"], rows)


@app.command()
def wordings(annotated: Path, output: Path) -> None:
    """Write each annotated wording with its CUI and semantic type, as a vocabulary."""
    gold = weaklink.read_annotations(annotated)
    rows = Counter(
        (cui, gold.texts[doc_id][spans[0][0] : spans[-1][1]], kind if is_tui(kind) else "")
        for doc_id, spans, cui, _, kind, _ in gold.mentions
    )
    write_sheet(output, ["cui", "name", "type"], (row for row, _ in rows.most_common()))


if __name__ == "__main__":
    app()
