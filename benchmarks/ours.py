"""weaklink as the benchmarks run it: in processes of its own, on projects that they set up."""

import json
import sys
from pathlib import Path

from benchmarks import inputs
from benchmarks.measuring import DRIVERS, Usage, measure

COMMAND = Path(sys.executable).with_name("weaklink")


class Project:
    """A project with the default LFs. Its compiled vocabulary is kept in `cache`."""

    def __init__(
        self,
        folder: Path,
        corpus: list[Path],
        vocabulary: Path | None = None,
        *,
        types: str = "all",
        cache: Path = inputs.KEPT / "weaklink" / "cache",
        **settings: object,
    ) -> None:
        self.folder, self.environment = folder, {"WEAKLINK_CACHE": str(cache)}
        concepts = {"paths": vocabulary or inputs.rrf(), "types": types}
        config = {"corpus": {"paths": corpus}, "vocabulary": concepts, **settings}
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "weaklink.yaml").write_text(json.dumps(config, default=str))

    def command(self, *arguments: object) -> Usage:
        """Measure a command of the command line."""
        config = ("--config", self.folder / "weaklink.yaml")
        return measure(COMMAND, *arguments, *config, environment=self.environment)

    def predict(self, model: str, texts: Path, *options: object) -> Usage:
        """Measure `weaklink predict`, which writes `predictions`."""
        output = ("--output", self.predictions)
        return self.command("predict", texts, "--model", model, *output, *options)

    @property
    def predictions(self) -> Path:
        """What the last `predict` wrote."""
        return self.folder / "predictions.jsonl"

    def drive(self, command: str, *arguments: object) -> Usage:
        """Measure a command of weaklink's driver that takes a project."""
        return drive(command, self.folder, *arguments, environment=self.environment)


def drive(*arguments: object, environment: dict[str, str] | None = None) -> Usage:
    """Measure a command of weaklink's driver."""
    return measure(sys.executable, DRIVERS / "run_weaklink.py", *arguments, environment=environment)


def fit_on_synthetic_votes(system: str, rows: int, cuis: int) -> Usage:
    """Measure the label model of `weaklink` or of `snorkel`."""
    return measure(sys.executable, DRIVERS / "run_label_models.py", f"fit_{system}", rows, cuis)
