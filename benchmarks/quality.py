"""Regenerate the tables of docs/results.md: `make results`, with WEAKLINK_DATA set.

Every model is fitted without labels on a corpus's train text and scored on its dev split. Name
sections to run only those. `test` and `dnorm` read BC5CDR's test split, and `embeddings` needs
an extra, so these three run only if named.
"""

import argparse
import os
from collections.abc import Iterator
from functools import cache
from itertools import chain
from pathlib import Path

from benchmarks.experiment import Experiment, PlainSnorkel, bc5cdr, pair
from benchmarks.noise import NOISE
from weaklink import MajorityVote, Union

RESULTS = Path(__file__).parents[1] / "docs" / "results.md"
CORPORA = {
    "BC5CDR disease": "bc5cdr-disease",
    "NCBI Disease": "ncbi-disease",
    "BC5CDR chemical": "bc5cdr-chemical",
    "E3C": "e3c",
}
LEFT_OUT = {
    "variants": ("variants",),
    "synonyms": ("synonyms",),
    "dropped words and modifiers": ("dropped_words", "modifiers"),
    "coordination": ("coordination",),
    "SimString": ("simstring",),
    "short forms": ("abbreviations", "short_forms"),
    "one sense": ("one_sense",),
    "vetoes": ("generic_words", "junk_aliases"),
    "fragments": ("fragments",),
    "sources": ("sources",),
    "hierarchy": ("hierarchy",),
    "context": ("context",),
}

Rows = Iterator[list[str]]


def each() -> list[Experiment]:
    """Return the experiment on each corpus."""
    return [Experiment.of(config) for config in CORPORA.values()]


def main_table() -> Rows:
    """Compare the label model with its baselines."""
    yield ["Mention F1 / document F1", *CORPORA]
    yield ["Best single LF", *(e.best_single_lf() for e in each())]
    yield ["Union", *(e.row(Union) for e in each())]
    yield ["Majority vote", *(e.row(MajorityVote) for e in each())]
    yield ["**Label model**", *(f"**{e.row()}**" for e in each())]


def estimates() -> Rows:
    """Check the probabilities and the per-CUI accuracies against the gold."""
    yield ["", *CORPORA]
    yield ["Expected calibration error", *(f"{e.calibration_error():.3f}" for e in each())]
    yield ["Rank correlation of accuracies (cells)", *(e.rank_correlation() for e in each())]
    yield ["Gold mentions with a right candidate", *(f"{e.ceiling():.0%}" for e in each())]


def ablations() -> Rows:
    """Take away each part of the model, and each kind of LF."""
    yield ["Mention F1 / document F1", *CORPORA]
    yield ["Plain Snorkel", *(e.row(PlainSnorkel) for e in each())]
    yield ["No per-CUI accuracies", *(e.row(per_cui=False) for e in each())]
    yield ["No dependencies", *(e.row(dependencies=False) for e in each())]
    for name, lfs in LEFT_OUT.items():
        yield [f"Without {name}", *(e.without(*lfs).row() for e in each())]


def noise() -> Rows:
    """Add LFs that carry no information."""
    yield ["Change in document F1", *CORPORA]
    for name, make in NOISE.items():
        changes = (e.adding(make).scores()[1] - e.scores()[1] for e in each())
        yield [name, *(f"{change:+z.1f}" for change in changes)]


def on_ctd(**overrides: object) -> dict[str, object]:
    """Return the overrides that make CTD's diseases the only vocabulary."""
    path = Path(os.environ["WEAKLINK_DATA"], "vocabularies/CTD_diseases.tsv.gz").resolve()
    return {"vocabulary.paths": [path], **overrides}


def variations() -> Rows:
    """Run the disease corpora on another vocabulary."""
    yield ["Mention F1 / document F1", "Label model"]
    for name, config in list(CORPORA.items())[:2]:
        yield [f"{name}, CTD's file alone", Experiment(config, "ctd", on_ctd()).row()]


def embeddings() -> Rows:
    """Add `embedding_match`, at its default threshold and on each side of it."""
    yield ["Threshold", "Votes", "Right", "Label model"]
    for threshold in (0.8, 0.87, 0.93):
        lf = {"labeling_functions.embedding_match": {"threshold": threshold}}
        experiment = Experiment("bc5cdr-disease", "embeddings", on_ctd(**lf))
        votes = experiment.proposals("embedding_match")
        right = len(votes & experiment.gold()) / len(votes)
        yield [str(threshold), str(len(votes)), f"{right:.0%}", experiment.row()]


def ctakes() -> Rows:
    """Compare the real cTAKES with our own LFs on the same vocabulary."""
    configs = {name: CORPORA[name] for name in ("BC5CDR disease", "E3C")}
    experiments = [with_ctakes(config) for config in configs.values()]
    yield ["", *(f"{name}, {what}" for name in configs for what in ("F1", "words/s"))]
    for lf in ("ctakes", "exact_match"):
        cells = ((pair(e.single_lf(lf)), f"{e.words_per_second(lf):,.0f}") for e in experiments)
        yield [f"`lf:{lf}`", *chain(*cells)]
    yield ["Label model with cTAKES", *chain(*((e.row(), "") for e in experiments))]


@cache
def with_ctakes(config: str) -> Experiment:
    """Return the experiment on a config with a local cTAKES added."""
    return Experiment(config, "ctakes", {"labeling_functions.ctakes": {}})


def partial_extractor() -> Rows:
    """Give cTAKES's votes to a tenth of the documents, and score the labels of the rest."""
    yield ["BC5CDR disease train, the other nine tenths", "Label model"]
    experiment = with_ctakes("bc5cdr-disease")
    tenth = set(experiment.train.doc_ids[::10])
    yield ["Without cTAKES", pair(experiment.without("ctakes").train_scores(leaving_out=tenth))]
    yield [
        "cTAKES on a tenth",
        pair(experiment.limiting("ctakes", tenth).train_scores(leaving_out=tenth)),
    ]


def on_test_split(**overrides: object) -> dict[str, object]:
    """Return the overrides that score on BC5CDR's test split."""
    return {"evaluation.gold": bc5cdr("CDR_TestSet"), **overrides}


def test() -> Rows:
    """Score the defaults on BC5CDR's test split."""
    yield ["BC5CDR test", "Label model"]
    for kind in ("disease", "chemical"):
        yield [kind.title() + "s", Experiment(f"bc5cdr-{kind}", "test", on_test_split()).row()]


def dnorm() -> Rows:
    """Add DNorm's output as an LF. It covers only the test split, so that is the corpus."""
    lf = {"use": "imported", "output": str(bc5cdr("TestSet.DNorm"))}
    overrides = on_test_split(
        **{"corpus.paths": [bc5cdr("CDR_TestSet")], "labeling_functions.dnorm": lf}
    )
    experiment = Experiment("bc5cdr-disease", "dnorm", overrides)
    yield ["BC5CDR disease test", "Mention F1 / document F1"]
    yield ["DNorm's votes alone", pair(experiment.single_lf("dnorm"))]
    yield ["Label model with DNorm as an LF", experiment.row()]


USUAL = (main_table, estimates, ablations, noise, variations, ctakes, partial_extractor)
SECTIONS = {section.__name__: section for section in (*USUAL, embeddings, test, dnorm)}


def with_table(page: str, name: str, table: str) -> str:
    """Return the page with `table` in place of what stands between a section's markers."""
    before, opening, rest = page.partition(f"<!-- {name} -->\n")
    _, closing, after = rest.partition("<!-- end -->")
    if not closing:
        raise SystemExit(f"{RESULTS} has no `<!-- {name} -->` and `<!-- end -->`. Add them.")
    return before + opening + table + closing + after


def main() -> None:
    """Print each section's table, and write it between its markers in the results page."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"any of: {', '.join(SECTIONS)}")
    for name in parser.parse_args().sections or [section.__name__ for section in USUAL]:
        header, *rows = SECTIONS[name]()
        lines = [header, ["---"] * len(header), *rows]
        table = "".join(f"| {' | '.join(line)} |\n" for line in lines)
        print(table, flush=True)
        page = with_table(RESULTS.read_text(encoding="utf-8"), name, table)
        RESULTS.write_text(page, encoding="utf-8")


if __name__ == "__main__":
    main()
