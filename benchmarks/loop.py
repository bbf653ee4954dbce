"""Measure the LF author's loop on BC5CDR diseases: what review adds, and how long a turn takes.

python -m benchmarks.loop review FOLDER
python -m benchmarks.loop timing FOLDER

FOLDER is made on first use. It keeps the project and its predictions.
"""

import resource
import statistics
import subprocess
import sys
import time
from pathlib import Path

import typer

import weaklink
from benchmarks.experiment import bc5cdr
from weaklink import Project
from weaklink.authoring.pairs import PAIR, at_stake
from weaklink.cli.tables import print_table
from weaklink.label_model.supervision import Supervision
from weaklink.reports.commonest import PLACE
from weaklink.reports.gold import Gold
from weaklink.reports.labeled import Shelf

app = typer.Typer()

_REGEX_LF = """\
from weaklink import labeling_function


@labeling_function
def mine(doc):
    for span in doc.find(r"\\b({})\\b"):
        yield span.vote("D064420")
"""


def open_project(folder: Path, **overrides: object) -> Project:
    """Return a project with the default LFs on the train split's text."""
    if not folder.exists():
        vocabulary = bc5cdr("CDR_TrainingSet").parents[1] / "vocabularies" / "mesh-rrf"
        weaklink.init(folder, bc5cdr("CDR_TrainingSet"), vocabulary, types="disorders")
    return Project(folder, overrides={"evaluation.gold_types": ["Disease"], **overrides})


def simulated_answers(project: Project) -> tuple[dict[tuple[str, str], bool], dict[str, str]]:
    """Answer yes on each pair that the train gold has at half or more of its occurrences.

    Also return each wording's right CUI, if the gold gives it one at half or more of them.
    """
    fit = weaklink.fit_label_model(project)
    known = Supervision(Gold(fit.project, [bc5cdr("CDR_TrainingSet")]).mentions)
    (labeled,) = Shelf.of(fit).everything("Simulating answers")
    rows = at_stake(labeled)
    rows["right"] = known.truth(labeled.evidence)[rows.index] > 0
    gold = {(m.doc_id, *m.spans[0]): m.cui for own in known.gold.values() for m in own}
    spans = rows.drop_duplicates(PLACE)
    spans = spans.assign(cui=[gold.get(tuple(place), "") for place in spans[PLACE].to_numpy()])
    shares = spans.groupby("wording")["cui"].value_counts(normalize=True)
    meant = {
        w: cui for w, cui in shares[shares >= 0.5].index if fit.project.vocabulary.concept(cui)
    }
    return (rows.groupby(PAIR)["right"].mean() >= 0.5).to_dict(), meant


@app.command()
def review(folder: Path, answers: int = 200, draws: int = 3) -> None:
    """Compare the pairs that `review` asks about with random ones, by strict F1 on dev."""
    truth, meant = simulated_answers(open_project(folder))
    ranked = weaklink.questions(open_project(folder), len(truth))
    chosen = {"none": ranked.head(0), "review": ranked.head(answers)}
    chosen |= {f"random-{seed}": ranked.sample(answers, random_state=seed) for seed in range(draws)}
    chosen |= {f"{name}-corrected": asked for name, asked in chosen.items() if len(asked)}
    rows = []
    for name, asked in (chosen | {"all": ranked}).items():
        project = open_project(folder, answers=f"answers-{name}.json")
        project.config.answers.unlink(missing_ok=True)
        said = {pair: truth[pair] for pair in asked[PAIR].itertuples(index=False, name=None)}
        refused = {wording for wording, _ in said} - {w for (w, _), yes in said.items() if yes}
        named = {w: meant[w] for w in refused & meant.keys() if name.endswith("corrected")}
        weaklink.answer(said, project, corrections=named)
        weaklink.fit_label_model(project)
        path = folder / f"predictions-{name}.jsonl"
        weaklink.predict(bc5cdr("CDR_DevelopmentSet"), "label-model", path, project)
        f1 = weaklink.evaluate(bc5cdr("CDR_DevelopmentSet"), path, project).strict.f1
        rows.append([name, len(asked), len(named), f"{100 * f1:.2f}"])
    print_table(["pairs", "answers", "corrections", "dev F1"], rows)


def seconds(folder: Path, *commands: list[str]) -> tuple[float, float]:
    """Run commands in turn, and return their wall time and their CPU time."""
    started, used = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    for command in commands:
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
    now_used = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    return time.perf_counter() - started, now_used - used


@app.command()
def timing(folder: Path, rounds: int = 3, gold: bool = False) -> None:
    """Time an edit, `fit-label-model` and `report`, and `--help`, beside Snorkel's import."""
    open_project(folder)
    command, lf = str(Path(sys.executable).with_name("weaklink")), folder / "lfs" / "mine.py"
    scored = ["--gold", str(bc5cdr("CDR_DevelopmentSet"))] if gold else []
    work = {
        "import Snorkel": [[sys.executable, "-c", "from snorkel.labeling.model import LabelModel"]],
        "edit, fit, report": [[command, "fit-label-model"], [command, "report", *scored]],
        "--help": [[command, "--help"]],
    }
    times: dict[str, list[tuple[float, float]]] = {name: [] for name in work}
    for turn in range(rounds + 1):  # the first fills the caches
        lf.write_text(_REGEX_LF.format(("toxicity", "toxicity|toxicities")[turn % 2]))
        for name, commands in work.items():
            times[name].append(seconds(folder, *commands))
    lf.unlink()
    medians = {n: [*map(statistics.median, zip(*t[1:], strict=True))] for n, t in times.items()}
    wall, cpu = medians["import Snorkel"]
    rows = [[name, *own, own[0] / wall, own[1] / cpu] for name, own in medians.items()]
    print_table(["work", "wall s", "CPU s", "wall ratio", "CPU ratio"], rows)


if __name__ == "__main__":
    app()
