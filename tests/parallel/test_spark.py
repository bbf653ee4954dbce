import re
import sys
from pathlib import Path

import pytest

import weaklink


def test_the_documented_example_gives_the_models_own_predictions(make_clinic, monkeypatch):
    sql = pytest.importorskip("pyspark.sql")
    notes = [f"Day {day}. {note}" for day in range(20) for note in make_clinic().NOTES]
    clinic = make_clinic(notes, more="end_models: [{linker: {embed_vocabulary: true, epochs: 2}}]")
    weaklink.train("linker", clinic)
    folder = clinic.root / "output" / "models" / "linker"
    texts = {"a": "Denies chest pain. Has a fever.", "b": "Nothing to report.", "c": None}
    expected = [
        ("a", m.cui, [list(span) for span in m.spans], m.probability, m.attributes.negated)
        for m in weaklink.load_model(folder).predict(texts["a"])
    ]
    assert [(cui, negated) for _, cui, _, _, negated in expected] == [("C04", True), ("C02", False)]

    page = (Path(__file__).parents[2] / "docs" / "scaling.md").read_text(encoding="utf-8")
    [example] = re.findall(r"```py\n(.*?)```", page, re.DOTALL)
    monkeypatch.setenv("PYSPARK_PYTHON", sys.executable)
    monkeypatch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
    session = sql.SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false")
    with session.getOrCreate() as spark:
        names = {"notes": spark.createDataFrame(texts.items(), "note_id string, text string")}
        exec(example.replace("/shared/models/linker", folder.as_posix()), names)
        assert [tuple(row) for row in names["concepts"].collect()] == expected
