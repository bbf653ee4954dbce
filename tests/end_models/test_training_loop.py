import subprocess
import sys

import numpy as np
import pytest

import weaklink
from weaklink import Document, Mention
from weaklink.end_models import examples
from weaklink.end_models.epochs import run_epochs
from weaklink.end_models.examples import Labeled, TrainingSet
from weaklink.end_models.network import Trained
from weaklink.end_models.settings import Settings


class Scripted:
    """A learner whose state is the number of its epochs."""

    def __init__(self, losses):
        self.losses, self.epochs = losses, 0

    def learn(self, epoch, rng):
        self.epochs += 1
        return self.losses[epoch]

    def state(self):
        return {"epochs": np.array(self.epochs)}

    def restore(self, state):
        self.epochs = int(state["epochs"])


def test_stops_early_and_keeps_the_best_epoch(tmp_path):
    for _ in range(2):  # the second time from the checkpoint alone
        learner = Scripted([5.0, 3.0, 4.0, 3.5, 1.0])
        assert run_epochs("", learner, Settings(patience=2), tmp_path / "run") == [5, 3, 4, 3.5]
        assert learner.epochs == 2


def test_a_damaged_checkpoint_starts_over(tmp_path, caplog):
    run_epochs("", Scripted([None] * 2), Settings(epochs=2), tmp_path / "run")
    (tmp_path / "run" / "last" / "epochs.npy").write_bytes(b"")
    run_epochs("", learner := Scripted([None] * 3), Settings(epochs=3), tmp_path / "run")
    assert learner.epochs == 3
    assert "starts over" in caplog.text


def labeled_notes(count):
    for at in range(count):
        doc = Document(f"n{at}", f"Fever in patient {at % 50}.", patient=str(at % 50))
        yield Labeled(doc, [Mention(doc.id, ((0, 5),), "C01")])


@pytest.mark.parametrize("room", [100, 10**6])
def test_no_patient_is_on_both_sides(tmp_path, monkeypatch, room):
    monkeypatch.setattr(examples, "_MOST_HELD_OUT", room)
    data = TrainingSet(labeled_notes(200), tmp_path, 0.3, seed=0)
    held = {item.doc.text for item in data.held_out}
    learned = {example.text for example in data.epoch(0)}
    assert held and learned and not held & learned
    assert len(held | learned) == 50


def test_a_large_corpus_is_read_a_bounded_part_at_a_time(tmp_path, monkeypatch):
    monkeypatch.setattr(examples, "_PIECE_CHARACTERS", 1)
    data = TrainingSet(labeled_notes(48), tmp_path, 0, seed=0)
    parts = [data.epoch(number) for number in range(4)]
    assert [len(part) for part in parts] == [12] * 4
    assert len({example.text for part in parts for example in part}) == 48


@pytest.mark.parametrize("kind", ["logreg", "linker"])
def test_one_label_is_enough_to_train(kind, shared_project):
    vocabulary = weaklink.Project(shared_project).vocabulary
    model = weaklink.end_model(kind, epochs=1).fit(labeled_notes(1), vocabulary)
    assert [mention.cui for mention in model.predict("Fever in patient 0.")] == ["C01"]


@pytest.mark.parametrize("kind", ["logreg", "cnn"])
def test_labels_that_are_all_strays_still_train(kind, shared_project):
    labeled = [Labeled(doc, own * (doc.id == "n0")) for doc, own, _ in labeled_notes(20)]
    model = weaklink.end_model(kind, epochs=1, names=False, held_out=0)
    model.fit(labeled, weaklink.Project(shared_project).vocabulary)
    assert model.predict("Fever in patient 7.") == []


@pytest.mark.parametrize("kernel", [3, 4])
def test_numpy_computes_what_keras_does(kernel):
    from weaklink.end_models.trainer import Trainer

    class EveryLayer:
        def forward(self, layers, rows, slots, count):
            state = layers.convolution("c", layers.embedding("e", rows, 20, 8), 6, kernel)
            state = layers.dropout("drop", layers.dense("d", state, 5, bias=0.01), 0.5)
            return layers.pool(state, slots, count) + layers.pool(state, slots, count, maximum=True)

        def loss(self, layers, outputs):
            return layers.ops.sum(outputs**2)

    rng = np.random.default_rng(0)
    inputs = [rng.integers(20, size=30), rng.integers(-1, 4, size=30), np.array(5)]
    trainer = Trainer(EveryLayer(), inputs, [], (0.01, 0.1), seed=0)
    trainer.learn([(inputs, [])], 1, 0)
    trainer.layers.training = False
    expected = EveryLayer().forward(trainer.layers, *inputs).numpy()
    assert np.abs(expected).max() > 0.01
    found = EveryLayer().forward(Trained(trainer.state()), *inputs)
    np.testing.assert_allclose(found, expected, atol=1e-5)


@pytest.mark.parametrize("order", ["snorkel(); keras()", "keras(); snorkel()"])
def test_snorkel_and_tensorflow_run_quietly_in_either_order(order, shared_project):
    script = f"""
import sys, numpy as np, weaklink
from weaklink.label_model.snorkel_fit import conditional_probabilities

def snorkel():
    votes = np.random.default_rng(0).integers(-1, 2, (50, 3))
    print(conditional_probabilities(votes, 0.5, np.full(3, 0.7)).shape)

def keras():
    labeled = [(weaklink.Document("a", "Has fever."), [weaklink.Mention("a", ((4, 9),), "C01")])]
    model = weaklink.end_model("mlp", epochs=1, layers=8)
    print(model.fit(labeled, weaklink.Project(sys.argv[1]).vocabulary).cuis)

{order}
"""
    done = subprocess.run(
        [sys.executable, "-c", script, shared_project], capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert sorted(done.stdout.splitlines()) == ["(3, 3, 2)", "['C01']"]
